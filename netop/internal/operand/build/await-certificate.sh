#!/bin/bash
# Usage: FOLDER COMMAND...
# Runs the command once the folder has a key pair.
set -euo pipefail
folder=$1
shift

waited=0
until [[ -f $folder/tls.key && -f $folder/tls.crt ]]; do
  if ((waited >= 1200)); then
    echo "warning: still no serving certificate in $folder after $((waited / 60)) minutes" >&2
  elif ((waited == 0)); then
    echo "waiting for a serving certificate in $folder"
  fi
  sleep 5
  waited=$((waited + 5))
done
exec "$@"
