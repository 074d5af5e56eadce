#!/bin/bash
# Puts the files of $SOURCE_DIRECTORY among the node's CNI binaries. The runtime
# may start one at any moment, so each is copied aside and then renamed.
set -euo pipefail
from=${SOURCE_DIRECTORY:?must name the folder of binaries to install}
to=/host/opt/cni/bin

staging=$(mktemp -d "$to/upgrade_XXXXXXXX")
trap 'rm -rf "$staging"' EXIT

count=0
for binary in "$from"/*; do
  [[ -f $binary ]] || continue
  cp "$binary" "$staging/"
  count=$((count + 1))
done
if ((count == 0)); then
  echo "the image has no binaries in $from" >&2
  exit 1
fi
mv -f "$staging"/* "$to/"
echo "installed $count binaries from $from"
