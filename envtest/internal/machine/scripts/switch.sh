#!/bin/bash
# Starts Open vSwitch and puts eth0 into br-ex, as OpenShift's nodes do at boot.
# The datapath is the one in user space, which needs no kernel module.
set -euo pipefail

database=/var/lib/openvswitch/conf.db
[[ -f $database ]] || ovsdb-tool create "$database"
ovsdb-server "$database" --remote=punix:/run/openvswitch/db.sock --pidfile --detach --log-file -vsyslog:off
ovs-vsctl --no-wait init -- --if-exists del-br br-ex -- set Open_vSwitch . \
  "external_ids:system-id=$(</etc/openvswitch/system-id.conf)" external_ids:ovn-bridge-datapath-type=netdev
# The switch empties and refills its routing table whenever a pod comes or goes. A cached
# flow that another thread checks in that moment starts to drop its packets, so none is cached.
ovs-vsctl --no-wait set Open_vSwitch . other_config:flow-limit=0
ovs-vswitchd --pidfile --detach --log-file -vsyslog:off

# The kernel still sees what arrives on eth0, and must leave the answering to br-ex.
sysctl -w net.ipv6.conf.eth0.disable_ipv6=1
ip link set eth0 address "06${MAC#??}" arp off up
ovs-vsctl add-br br-ex -- add-port br-ex eth0 -- set interface eth0 type=system \
  -- set bridge br-ex datapath_type=netdev "other-config:hwaddr=$MAC" \
  -- set interface br-ex "mtu_request=$MTU"

# The switch reads eth0 through a packet socket, whose default buffer a burst from the API server overflows.
# That default is the real machine's, so this borrows the socket (pidfd_open, pidfd_getfd) and sets SO_RCVBUFFORCE.
[[ $(ss --packet --processes) =~ :eth0\ [^=]*pid=([0-9]+),fd=([0-9]+) ]]
perl -e 'open(my $socket, "<&=", syscall(438, syscall(434, 0 + shift, 0), 0 + shift, 0)) or die $!;
  setsockopt($socket, 1, 33, 32 << 20) or die $!' "${BASH_REMATCH[@]:1}"

# Nor does it finish the checksums and segments that a pod leaves to its network card, or split what the kernel has merged.
shopt -s nullglob
declare -A finished
ip -oneline monitor link | while read -r _ link event; do
  [[ $link == *@* && $event == *' state UP '* ]] || continue
  ethtool -K "${link%@*}" gro off &>/dev/null || true # the pod may have gone
  for pod in /run/netns/*; do
    if [[ -z ${finished[$pod]:-} ]] && nsenter --net="$pod" ethtool -K eth0 tx off &>/dev/null; then
      finished[$pod]=1
    fi
  done
done &
