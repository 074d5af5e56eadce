#!/bin/bash
# Prepares a node in a live migration, and runs the arguments.
set -euo pipefail
trap 'exit 0' TERM INT

if [[ ! -d /sys/class/net/br-ex ]]; then
  # OVN-Kubernetes may have left these. The hybrid overlay makes the second anew.
  ovs-vsctl --if-exists del-br br-int
  ovs-vsctl --if-exists del-br br-ext
  export NODE_CNI=OpenShiftSDN
  exec "$@"
fi

# In a rollback the node keeps the subnet that OVN-Kubernetes gave it.
adopt_subnet() {
  local facts uid address subnets
  facts=$(oc get node "$K8S_NODE_NAME" -o \
    'jsonpath={.metadata.uid}|{.status.addresses[?(@.type=="InternalIP")].address}|{.metadata.annotations.k8s\.ovn\.org/node-subnets}') || return 1
  IFS='|' read -r uid address subnets <<<"$facts"
  [[ $subnets =~ \"default\":\ *\[?\"([0-9.]+/[0-9]+)\" ]] || return 1
  oc create -f - <<SUBNET
apiVersion: network.openshift.io/v1
kind: HostSubnet
metadata:
  name: "$K8S_NODE_NAME"
  annotations: {pod.network.openshift.io/node-uid: "$uid"}
host: "$K8S_NODE_NAME"
hostIP: "${address%% *}"
subnet: "${BASH_REMATCH[1]}"
SUBNET
}
until oc get hostsubnet "$K8S_NODE_NAME" >/dev/null || adopt_subnet; do
  echo "waiting for this node to have a subnet"
  sleep 3
done
exec "$@"
