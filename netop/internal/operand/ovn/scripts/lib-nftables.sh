#!/bin/bash
# Each nft -f is one transaction, so the rules are never half there. The iptables
# rules are those of the release before, on a node that has not rebooted since.

# Keeps the tunnels' packets out of connection tracking.
untrack_tunnels() {
  local ports="$GENEVE_PORT${HYBRID_VXLAN_PORT:+, $HYBRID_VXLAN_PORT}" program chain
  nft -f - <<RULES
add table inet ovn_notrack
flush table inet ovn_notrack
add chain inet ovn_notrack prerouting { type filter hook prerouting priority raw; }
add chain inet ovn_notrack output { type filter hook output priority raw; }
add rule inet ovn_notrack prerouting udp dport { $ports } notrack
add rule inet ovn_notrack output udp dport { $ports } notrack
RULES
  for program in iptables ip6tables; do
    for chain in PREROUTING OUTPUT; do
      "$program" -t raw -D "$chain" -p udp --dport "$GENEVE_PORT" -j NOTRACK 2>/dev/null || true
    done
  done
}

# Prepares to drop "fragmentation needed" from the addresses that drop_icmp_from is given.
filter_icmp() {
  local chain
  nft -f - <<'RULES'
add table ip azure_icmp
flush table ip azure_icmp
add set ip azure_icmp icmp_sources { type ipv4_addr; }
flush set ip azure_icmp icmp_sources
add chain ip azure_icmp input { type filter hook input priority filter; }
add rule ip azure_icmp input ip saddr @icmp_sources icmp type destination-unreachable icmp code frag-needed counter log drop
RULES
  iptables -D INPUT -p icmp --icmp-type fragmentation-needed -j CHECK_ICMP_SOURCE 2>/dev/null || true
  for chain in CHECK_ICMP_SOURCE ICMP_ACTION; do
    { iptables -F "$chain" && iptables -X "$chain"; } 2>/dev/null || true
  done
}

drop_icmp_from() { nft add element ip azure_icmp icmp_sources "{ $1 }"; }

show_firewall() { nft list table ip azure_icmp; }
