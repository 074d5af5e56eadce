#!/bin/bash
# Runs libreswan from the image.
if dormant; then
  exec sleep infinity
fi

# Killed outright, pluto leaves the kernel's associations in place, and traffic keeps flowing.
stop() {
  signal_monitor TERM || true
  signal_process KILL /var/run/pluto/pluto.pid || true
  /usr/sbin/ipsec --stopnflog
  exit 0
}
trap stop TERM

await_network
flush_associations # a new pluto knows nothing of the last one's
check_libreswan
trust_authorities
/usr/libexec/ipsec/pluto --leak-detective --config /etc/ipsec.conf \
  --logfile /var/log/openvswitch/libreswan.log
run_monitor
