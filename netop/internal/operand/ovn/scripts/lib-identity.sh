#!/bin/bash
# Makes kubectl and oc use the node's own certificate, if nodes have one.
use_node_identity() {
  [[ -n $NODE_KUBECONFIG ]] || return 0
  local certificate=/etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem
  if ! retry 21 1 test -f "$certificate"; then
    say "ovnkube has not obtained $certificate yet" >&2
    return 1
  fi
  export KUBECONFIG=/var/run/ovnkube-kubeconfig
  echo "$NODE_KUBECONFIG" >"$KUBECONFIG"
}
