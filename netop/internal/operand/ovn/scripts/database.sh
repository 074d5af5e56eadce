#!/bin/bash
# Serves the node's own database. Argument: nb or sb.
load_overrides _master "$K8S_NODE"
db=$1

stop() {
  /usr/share/ovn/scripts/ovn-ctl "stop_${db}_ovsdb"
  rm -f "/var/run/ovn/ovn${db}_db.pid"
  exit 0
}
trap stop TERM INT

set -mx
/usr/share/ovn/scripts/ovn-ctl --no-monitor "--db-$db-sock=/var/run/ovn/ovn${db}_db.sock" \
  "--ovn-$db-log=-vconsole:$OVN_LOG_LEVEL -vfile:off -vPATTERN:console:$OVN_LOG_PATTERN" \
  "run_${db}_ovsdb" &
wait $!
