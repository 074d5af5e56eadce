#!/bin/bash
# Usage: webhook|approver FLAG...
set -e
role=$1
shift

# The ConfigMap env-overrides can set variables, such as LOGLEVEL.
if [[ -f /env/_master ]]; then
  set -a
  # shellcheck source=/dev/null
  . /env/_master
  set +a
fi

# Interconnect is a flag in some images, and always on in later ones.
if [[ $role == webhook && $(/usr/bin/ovnkube-identity --help 2>&1) == *--enable-interconnect* ]]; then
  set -- "$@" --enable-interconnect
fi
set -x
exec /usr/bin/ovnkube-identity "$@" --loglevel="$LOGLEVEL"
