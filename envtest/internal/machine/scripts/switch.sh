#!/bin/bash
# Starts Open vSwitch and puts eth0 into br-ex, as OpenShift's nodes do at boot.
# The datapath is the one in user space, which needs no kernel module.
set -euo pipefail

database=/var/lib/openvswitch/conf.db
[[ -f $database ]] || ovsdb-tool create "$database"
ovsdb-server "$database" --remote=punix:/run/openvswitch/db.sock --pidfile --detach --log-file -vsyslog:off
ovs-vsctl --no-wait init -- --if-exists del-br br-ex -- set Open_vSwitch . \
  "external_ids:system-id=$(</etc/openvswitch/system-id.conf)" external_ids:ovn-bridge-datapath-type=netdev
ovs-vswitchd --pidfile --detach --log-file -vsyslog:off

# The kernel still sees what arrives on eth0, and must leave the answering to br-ex.
sysctl -w net.ipv6.conf.eth0.disable_ipv6=1
ip link set eth0 address "06${MAC#??}" arp off up
ovs-vsctl add-br br-ex -- add-port br-ex eth0 \
  -- set bridge br-ex datapath_type=netdev "other-config:hwaddr=$MAC" \
  -- set interface br-ex "mtu_request=$MTU"

# That datapath does not finish the checksums and segments that a pod leaves to its network card.
ip -oneline monitor link | while read -r event; do
  if [[ $event =~ \ state\ UP\ .*\ link-netns\ ([^ ]+) ]]; then
    nsenter --net="/run/netns/${BASH_REMATCH[1]}" ethtool -K eth0 tx off >/dev/null || true
  fi
done &
