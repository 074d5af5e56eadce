#!/bin/bash
# There is no service network yet, so the node tells where the API server is.
set -ae
# shellcheck source=/dev/null
source /etc/kubernetes/apiserver-url.env
exec /usr/bin/cluster-network-operator "$@"
