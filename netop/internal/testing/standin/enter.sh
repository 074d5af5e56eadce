#!/bin/bash
# Usage: ROOT [SOURCE TARGET rw|ro]... -- COMMAND...
# Runs in fresh namespaces. The container's variables are in ROOT/.standin/env.
set -euo pipefail
trap 'touch "$root/.standin/broken"' ERR
root=$1
shift

mount --bind -o ro /usr "$root/.standin/usr"
# Read-only, so that /proc/sys cannot be written.
mount -t proc -o ro,nosuid,nodev,noexec proc "$root/proc"
for device in null zero urandom; do
  : >"$root/dev/$device"
  mount --bind "/dev/$device" "$root/dev/$device"
done

read_only=()
while [[ $1 != -- ]]; do
  if [[ -f $1 ]]; then
    mkdir -p "$(dirname "$root$2")"
    touch "$root$2"
  else
    mkdir -p "$1" "$root$2"
  fi
  mount --bind "$1" "$root$2"
  [[ $3 == rw ]] || read_only+=("$root$2")
  shift 3
done
shift
for target in "${read_only[@]}"; do
  mount -o remount,bind,ro "$target"
done

mapfile -d '' variables <"$root/.standin/env"
trap - ERR
# A child, since process 1 ignores the signals that it has no handler for.
(
  echo $BASHPID >"$root/.standin/pid"
  exec chroot "$root" /.standin/usr/bin/env -i -- "${variables[@]}" "$@"
) || exit
