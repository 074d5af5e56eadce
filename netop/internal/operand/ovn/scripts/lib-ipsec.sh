#!/bin/bash
on_host() { chroot /proc/1/root "$@"; }

# Tells whether the host's service openvswitch-ipsec has been set up to take the place of the image's monitor.
host_monitors() { grep -qs openshift.conf /etc/sysconfig/openvswitch; }

# While hosts are getting libreswan, each node has a pod of both IPsec
# DaemonSets, and IPSEC_FLAVOR tells them apart. Only one of them may act.
dormant() {
  [[ -n $IPSEC_FLAVOR ]] || return 1
  local needed=containerized
  if on_host systemctl is-active --quiet ipsec.service; then
    needed=host
  fi
  [[ $IPSEC_FLAVOR != "$needed" ]] && say "nothing to do: ovn-ipsec-$needed serves this node"
}

# signal_process SIGNAL PIDFILE
signal_process() { kill "-$1" "$(cat "$2" 2>/dev/null)" 2>/dev/null; }
signal_monitor() { signal_process "$1" /var/run/openvswitch/ovs-monitor-ipsec.pid; }

flush_associations() {
  ip xfrm state flush
  ip xfrm policy flush
}
