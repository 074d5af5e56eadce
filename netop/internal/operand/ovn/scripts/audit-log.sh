#!/bin/bash
# Prints the audit log and rotates it. Arguments: megabytes in a file, number of files.
max_bytes=$(($1 * 1000000))
max_files=$2
stem=/var/log/ovn/acl-audit-log
pidfile=/var/run/ovn/ovn-controller.pid
shopt -s nullglob

reopen() { ovs-appctl -t "/var/run/ovn/ovn-controller.$(cat "$pidfile").ctl" vlog/reopen; }

retry 30 2 test -s "$pidfile" || fail "ovn-controller has not written $pidfile"
tail -F "$stem.log" 2>/dev/null &

while true; do
  if [[ ! -f $stem.log ]]; then
    reopen
  elif (($(stat -c %s "$stem.log") > max_bytes)); then
    mv "$stem.log" "$stem.$(date +%Y-%m-%dT%H-%M-%S).log"
    reopen
  fi
  # Names sort by age, and the open file counts too.
  rotated=("$stem".*.log)
  excess=$((${#rotated[@]} + 1 - max_files))
  if ((excess > 0)); then
    rm -f -- "${rotated[@]:0:excess}"
  fi
  sleep 30
done
