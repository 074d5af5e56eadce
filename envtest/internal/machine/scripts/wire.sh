#!/bin/sh
# Holds the network namespace of the switch and router between the machines.
set -eu
chroot base sh -eu -c '
  ip link set lo up
  ip link add wire mtu 9216 type bridge mcast_snooping 0
  ethtool -K wire tx off
  ip link set wire up'
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
echo ready >&3
read -r _
