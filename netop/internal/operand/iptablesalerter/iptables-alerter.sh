#!/bin/bash
# Once an hour, posts an event for each pod of this node that has iptables rules.
set -uo pipefail

on_host() { chroot /host "$@"; }

# Usage: first_rule COMMAND...
# Prints a rule of the network namespace that the command enters. Fails if there is none.
first_rule() {
  local rules
  rules=$("$@" iptables-save 2>/dev/null; "$@" ip6tables-save 2>/dev/null)
  grep -a -m 1 '^-A' <<<"$rules"
}

# Asking crictl about every pod can be costly, and most nodes have nothing to report.
any_rules() {
  local pid
  for pid in $(lsns -t net -o pid -nr | sort -u); do
    if [[ $pid != 1 ]] && first_rule on_host /bin/nsenter -n -t "$pid" >/dev/null; then
      return 0
    fi
  done
  return 1
}

describe_sandbox() {
  local fields='{{with .status}}{{.metadata.namespace}} {{.metadata.name}} {{.metadata.uid}} {{.linux.namespaces.options.network}}{{end}}'
  local netns='{{range .info.runtimeSpec.linux.namespaces}}{{if eq .type "network"}}{{.path}}{{end}}{{end}}'
  on_host /bin/crictl inspectp -o go-template --template "$fields $netns" "$1" 2>/dev/null
}

# Usage: post_event NAMESPACE POD UID RULE
post_event() {
  # The pod wrote the rule, so keep it to printable text that fits an event's note.
  local rule
  rule=$(LC_ALL=C tr -cd '[:print:]' <<<"${4:0:600}")
  kubectl create -f - <<EVENT
apiVersion: events.k8s.io/v1
kind: Event
type: Normal
reason: IPTablesUsageObserved
action: IPTablesUsageObserved
eventTime: "$(date -u +%FT%T.%6NZ)"
metadata: {generateName: iptables-alert-, namespace: "$1", labels: {pod-uid: "$3"}}
regarding: {kind: Pod, apiVersion: v1, name: "$2", namespace: "$1", uid: "$3"}
reportingInstance: "$ALERTER_POD_NAME"
reportingController: openshift.io/iptables-deprecation-alerter
note: |
  The pod has iptables rules, which stop working with RHEL 10. Move it to nftables
  or eBPF: see https://access.redhat.com/solutions/6739041. One of its rules:
  $rule
EVENT
}

check_sandbox() {
  local namespace pod uid network netns rule events
  read -r namespace pod uid network netns <<<"$(describe_sandbox "$1")"
  [[ $network == POD && $netns == /var/run/netns/* ]] || return 0
  rule=$(first_rule on_host /sbin/ip netns exec "${netns##*/}") || return 0
  events=$(kubectl get events -n "$namespace" -l "pod-uid=$uid" -o name) || return 1
  if [[ -z $events ]]; then
    echo "pod $namespace/$pod has iptables rules"
    post_event "$namespace" "$pod" "$uid" "$rule"
  fi
}

while true; do
  echo "$(date -u +%FT%TZ) looking for iptables rules"
  if any_rules; then
    for sandbox in $(on_host /bin/crictl pods -q); do
      check_sandbox "$sandbox" || echo "could not report sandbox $sandbox; trying again in an hour" >&2
    done
  fi
  sleep 3600
done
