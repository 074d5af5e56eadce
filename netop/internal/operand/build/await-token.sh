#!/bin/bash
# Usage: FILE COMMAND...
# Runs the command once the token minter has written the file.
set -euo pipefail
token=$1
shift

for _ in {0..30}; do
  [[ -f $token ]] && exec "$@"
  sleep 1
done
echo "no token for the hosted cluster at $token after 30 seconds" >&2
exit 1
