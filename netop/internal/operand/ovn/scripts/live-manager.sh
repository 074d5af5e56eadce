#!/bin/bash
# In a live migration, runs the arguments once each node has noted its subnet. The manager would give it another.
trap 'exit 0' TERM INT
all_noted() {
  local nodes node subnets
  nodes=$(kubectl get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations.k8s\.ovn\.org/node-subnets}{"\n"}{end}') || return 1
  while read -r node subnets; do
    if [[ $subnets != *default* ]]; then
      say "waiting for the subnet of $node"
      return 1
    fi
  done <<<"$nodes"
}
until all_noted; do sleep 3; done
exec "$@"
