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

if [[ -n $PREFER_HOST_MONITOR ]] && on_host systemctl cat openvswitch-ipsec.service &>/dev/null; then
  trust_authorities
  run_host_monitor
fi

# The system's crypto policy can contradict the algorithms that the monitor chooses.
policy='include /etc/crypto-policies/back-ends/libreswan.config'
if ! grep -qF "# $policy" /etc/ipsec.conf; then
  sed -i "\\|$policy|s/^/# /" /etc/ipsec.conf
  on_host ipsec restart
  retry 301 1 test -r /run/pluto/pluto.ctl || fail "pluto has not come back after its restart"
fi

if [[ -n $PREFER_HOST_MONITOR ]]; then
  ulimit -n 1024 # the rest of the checks need the host's programs, which this pod does not mount
else
  check_libreswan
fi
trust_authorities
run_monitor --ipsec-conf /etc/ipsec.d/openshift.conf
