#!/bin/bash
if dormant; then
  exit 0
fi
if [[ -z $(ipsec whack --trafficstatus) ]]; then
  say "libreswan has no connections"
  exit 10
fi
