#!/bin/bash
load_overrides _master
pidfile=/var/run/ovn/ovn-northd.pid

stop() {
  OVN_MANAGE_OVSDB=no /usr/share/ovn/scripts/ovn-ctl stop_northd
  rm -f "$pidfile"
  exit 0
}
trap stop TERM INT

set -mx
ovn-northd --no-chdir "-vconsole:$OVN_LOG_LEVEL" -vfile:off "-vPATTERN:console:$OVN_LOG_PATTERN" \
  --pidfile "$pidfile" --n-threads=1 &
wait $!
