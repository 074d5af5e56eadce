#!/bin/bash
# Configures the host's own libreswan.
if dormant; then
  exec sleep infinity
fi

await_network
if ! pgrep pluto; then
  say "ipsec.service is not running on this host: see its journal" >&2
  exit 2
fi

# The system's crypto policy can contradict the algorithms that the monitor chooses.
policy='include /etc/crypto-policies/back-ends/libreswan.config'
if ! grep -qF "# $policy" /etc/ipsec.conf; then
  sed -i "\\|$policy|s/^/# /" /etc/ipsec.conf
  chroot /proc/1/root ipsec restart
  retry 301 1 test -r /run/pluto/pluto.ctl || fail "pluto has not come back after its restart"
fi

check_libreswan
run_monitor --ipsec-conf /etc/ipsec.d/openshift.conf
