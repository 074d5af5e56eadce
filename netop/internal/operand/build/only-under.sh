#!/bin/bash
# Arguments: a plugin, "idle" or "succeed" for what to do on a node that has the other, and a command.
# The machine config operator makes br-ex at boot, for OVN-Kubernetes only.
booted=OpenShiftSDN
[[ ! -d /sys/class/net/br-ex ]] || booted=OVNKubernetes
[[ $booted != "$1" ]] || exec "${@:3}"
[[ $2 == idle ]] || exit 0
echo "this node runs $booted"
trap 'exit 0' TERM INT
sleep infinity &
wait
