#!/bin/bash
# The CNI plugin runs on the node, so it must be built for its libraries. With no such build, the image's usual one serves.
# shellcheck source=/dev/null
cni_source=/usr/libexec/cni/rhel$(source /host/etc/os-release && echo "${PLATFORM_ID#platform:el}")
[[ -d $cni_source ]] || cni_source=
