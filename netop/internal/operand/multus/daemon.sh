#!/bin/bash
# Argument: the file that says that the default network is ready, or nothing.
set -e
/entrypoint/cnibincopy.sh
# The daemon waits for it too, but ends after 45 seconds. The kubelet's back-off would then keep the node waiting for minutes.
if [[ -n $1 && ! -e $1 ]]; then
  echo "waiting for the default network to write $1"
  until [[ -e $1 ]]; do sleep 1; done
fi
exec /usr/src/multus-cni/bin/multus-daemon
