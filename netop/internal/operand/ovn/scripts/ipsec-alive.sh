#!/bin/bash
if dormant; then
  exit 0
fi
follow_authorities
if host_monitors; then
  on_host systemctl is-active --quiet openvswitch-ipsec || fail "openvswitch-ipsec.service is not active on this host"
elif [[ -n $PREFER_HOST_MONITOR ]]; then # this pod does not mount the host's programs
  tunnels=$(ovs-appctl -t ovs-monitor-ipsec ipsec/status)
  [[ -n $tunnels && $tunnels != '{}' ]] || fail "the monitor has no tunnels"
elif [[ -z $(ipsec whack --trafficstatus) ]]; then
  say "libreswan has no connections"
  exit 10
fi
