#!/bin/bash
# Configures a database that has just started. Arguments: nb or sb, the
# inactivity probe in milliseconds and, for nb, the columns of NB_Global.
load_overrides "$K8S_NODE"
db=$1
probe=$2
shift 2

rm -f "/var/run/ovn/ovn${db}_db.pid"
retry 61 2 "ovn-${db}ctl" -t 5 "--inactivity-probe=$probe" set-connection "punix:/var/run/ovn/ovn${db}_db.sock" ||
  fail "the $db database does not answer"

if [[ $db == nb ]]; then
  # Each node is an interconnect zone, named after it.
  retry 21 2 ovn-nbctl -t 5 set nb_global . "name=\"$K8S_NODE\"" "options:name=\"$K8S_NODE\"" "$@" ||
    fail "the nb database does not take its global options"
fi
