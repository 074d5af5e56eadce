#!/bin/bash
set -eo pipefail

say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
fail() { say "$*" >&2; exit 1; }

# retry TRIES SECONDS COMMAND... runs the command until it succeeds.
retry() {
  local tries=$1 pause=$2
  shift 2
  until "$@"; do
    ((--tries > 0)) || return 1
    sleep "$pause"
  done
}

# load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
load_overrides() {
  local key
  for key; do
    [[ -f /env/$key ]] || continue
    set -a
    # shellcheck source=/dev/null
    . "/env/$key"
    set +a
  done
}
