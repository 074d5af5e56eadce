#!/bin/bash
# The binaries run on the node, so they must be built for its libraries. With no such build, the image's usual one serves.
# shellcheck source=/dev/null
built=${RHEL_DIRECTORY/VERSION/$(source /host/etc/os-release && echo "${PLATFORM_ID#platform:el}")}
[[ ! -d $built ]] || export SOURCE_DIRECTORY=$built
