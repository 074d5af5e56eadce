#!/bin/bash
# Runs the controller with the arguments, and with the administrator's overrides.
if [[ -f /env/_master ]]; then
  set -a
  # shellcheck source=/dev/null
  . /env/_master
  set +a
fi
exec openshift-sdn-controller --node-name "$K8S_NODE_NAME" "$@" --v="${OPENSHIFT_SDN_LOG_LEVEL:-2}"
