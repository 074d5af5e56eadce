#!/bin/sh
# Usage: FOLDER CGROUP...
# Standard input ends when the test process does, however it dies. That ends the
# machines too, and with them their mounts and namespaces. This removes the rest.
trap '' HUP INT PIPE QUIT TERM
read -r _
folder=$1
shift
for cgroup; do
  tries=300
  # A cgroup stays busy until its last process has gone.
  while [ -d "$cgroup" ] && ! find "$cgroup" -depth -type d -exec rmdir -- {} + 2>/dev/null; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || { echo "cgroup $cgroup is still in use" >&2; status=1; break; }
    sleep 0.1
  done
done
rm -rf -- "$folder" && exit "${status:-0}"
