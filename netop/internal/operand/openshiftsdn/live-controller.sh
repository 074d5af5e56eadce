#!/bin/bash
# Runs the arguments once each node that has a subnet from OVN-Kubernetes has a HostSubnet. The controller would give it another.
trap 'exit 0' TERM INT
all_adopted() {
  local nodes adopted node subnets
  nodes=$(oc get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations.k8s\.ovn\.org/node-subnets}{"\n"}{end}') || return 1
  adopted=$(oc get hostsubnets -o 'jsonpath={.items[*].metadata.name}') || return 1
  while read -r node subnets; do
    if [[ -n $subnets && " $adopted " != *" $node "* ]]; then
      echo "waiting for the HostSubnet of $node"
      return 1
    fi
  done <<<"$nodes"
}
until all_adopted; do sleep 3; done
exec "$@"
