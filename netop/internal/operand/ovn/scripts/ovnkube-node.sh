#!/bin/bash
# Prepares the host, and starts ovnkube with the arguments and with whatever depends on the node.
load_overrides "$K8S_NODE"

# OVN can send gratuitous ARP from stale state while it starts. ovnkube removes this flow once in sync.
drop_stale_arp() {
  local port number
  for port in $(ovs-vsctl list-ports br-ex); do
    [[ $port == *to-br-int ]] || continue
    number=$(ovs-vsctl get interface "$port" ofport)
    ovs-ofctl add-flow br-ex "cookie=0x0305,table=0,priority=499,in_port=$number,arp,arp_op=1,actions=drop"
    return 0
  done
  return 1
}
if ovs-vsctl br-exists br-ex; then
  ({ retry 90 2 drop_stale_arp || say "br-ex has no patch port, so stale ARP is not dropped"; } &)
fi

cp -f "${cni_source:-/usr/libexec/cni}/ovn-k8s-cni-overlay" /cni-bin-dir/

untrack_tunnels

sysctl -w "net.ipv4.ip_forward=$GLOBAL_FORWARDING"
sysctl -w "net.ipv6.conf.all.forwarding=$GLOBAL_FORWARDING"

flags=(--init-node="$K8S_NODE" --zone="$K8S_NODE")
if [[ $OVN_NODE_MODE == dpu-host ]]; then
  flags+=(--ovnkube-node-mode=dpu-host --gateway-interface=derive-from-mgmt-port)
else
  flags+=(--init-ovnkube-controller="$K8S_NODE" --gateway-interface=br-ex)
fi
if [[ -d /sys/class/net/br-ex1 ]]; then
  flags+=(--exgw-interface=br-ex1)
fi

# These come from variables, so that env-overrides can set them for one node.
optional() { [[ -z $2 ]] || flags+=("--$1=$2"); }
optional inactivity-probe "$OVN_CONTROLLER_INACTIVITY_PROBE"
optional netflow-targets "$NETFLOW_COLLECTORS"
optional sflow-targets "$SFLOW_COLLECTORS"
optional ipfix-targets "$IPFIX_COLLECTORS"
optional ipfix-cache-max-flows "$IPFIX_CACHE_MAX_FLOWS"
optional ipfix-cache-active-timeout "$IPFIX_CACHE_ACTIVE_TIMEOUT"
optional ipfix-sampling "$IPFIX_SAMPLING"
optional ovnkube-node-mgmt-port-netdev "$OVNKUBE_NODE_MGMT_PORT_NETDEV"
optional ovnkube-node-mgmt-port-dp-resource-name "$OVNKUBE_NODE_MGMT_PORT_DP_RESOURCE_NAME"

# In an MTU migration ovnkube would not start on a node that has yet to reboot with the larger MTU.
# Until then it keeps the smaller one. A flag cannot say so: ovnkube ignores one that has its default value.
config=/run/ovnkube-config/ovnkube.conf
setting() { sed -n "s/^$1=\"\(.*\)\"$/\1/p" "$config"; }
routable=$(setting routable-mtu)
if [[ -n $routable && -f /sys/class/net/br-ex/mtu ]]; then
  headers=78 # Geneve over IPv6
  [[ $(setting transport) != no-overlay ]] || headers=0
  if (($(</sys/class/net/br-ex/mtu) < $(setting mtu) + headers)); then
    say "br-ex is too small for MTU $(setting mtu), so this node keeps $routable until it reboots"
    sed -e '/^routable-mtu=/d' -e "s/^mtu=.*/mtu=\"$routable\"/" "$config" >/run/ovnkube-before-migration.conf
    set -- "${@/#--config-file=*/--config-file=/run/ovnkube-before-migration.conf}"
  fi
fi

run_ovnkube "${flags[@]}" "$@"
