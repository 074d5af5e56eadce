#!/bin/bash
# Argument: nb or sb.
status=$(/usr/bin/ovn-appctl -t "/var/run/ovn/ovn$1_db.ctl" --timeout=3 ovsdb-server/sync-status 2>&1)
if [[ $status != *"state: active"* ]]; then
  echo "the $1 database is not active: $status"
  exit 1
fi
