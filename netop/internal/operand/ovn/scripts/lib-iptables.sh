#!/bin/bash
# Keeps the tunnels' packets out of connection tracking.
untrack_tunnels() {
  untrack iptables "$GENEVE_PORT"
  untrack ip6tables "$GENEVE_PORT"
  [[ -z $HYBRID_VXLAN_PORT ]] || untrack iptables "$HYBRID_VXLAN_PORT"
}

untrack() {
  "$1" -t raw -A PREROUTING -p udp --dport "$2" -j NOTRACK
  "$1" -t raw -A OUTPUT -p udp --dport "$2" -j NOTRACK
}

# Prepares to drop "fragmentation needed" from the addresses that drop_icmp_from is given.
filter_icmp() {
  local target jump=(INPUT -p icmp --icmp-type fragmentation-needed -j CHECK_ICMP_SOURCE)
  iptables -X CHECK_ICMP_SOURCE || true
  empty_chain CHECK_ICMP_SOURCE
  iptables -D "${jump[@]}" || true
  iptables -I "${jump[@]}"
  empty_chain ICMP_ACTION
  for target in LOG DROP; do
    iptables -A ICMP_ACTION -j "$target"
  done
}

# An earlier pod may have left the chain behind.
empty_chain() {
  iptables -N "$1" || true
  iptables -F "$1"
}

drop_icmp_from() {
  set -- CHECK_ICMP_SOURCE -p icmp -s "$1" -j ICMP_ACTION
  iptables -C "$@" || iptables -A "$@"
}

show_firewall() {
  iptables -nvL
  iptables -nvL -t nat
}
