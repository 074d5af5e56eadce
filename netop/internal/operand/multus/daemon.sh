#!/bin/bash
set -e
/entrypoint/cnibincopy.sh
exec /usr/src/multus-cni/bin/multus-daemon
