#!/bin/bash
# Arguments say where the audit log goes. The log file gets that log, and the console all the rest.
load_overrides "$K8S_NODE"
set -x
exec ovn-controller unix:/var/run/openvswitch/db.sock \
  -vfile:off \
  --no-chdir \
  --pidfile=/var/run/ovn/ovn-controller.pid \
  --log-file=/var/log/ovn/acl-audit-log.log \
  "$@" \
  "-vconsole:$OVN_LOG_LEVEL" \
  -vconsole:acl_log:off \
  "-vPATTERN:console:$OVN_LOG_PATTERN" \
  -vsyslog:acl_log:info \
  -vfile:acl_log:info
