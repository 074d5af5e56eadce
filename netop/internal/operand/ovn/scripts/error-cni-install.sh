#!/bin/bash
set -e
cp -f /script-dir/error-cni.sh /cni-bin-dir/error-cni
# Multus takes the second name as the sign that the default network is ready.
for name in 08-error-cni.conf 10-ovn-kubernetes.conf; do
  cp -f /conf-dir/08-error-cni.conf "/etc/cni/net.d/$name"
done

trap 'exit 0' TERM INT
sleep infinity &
wait
