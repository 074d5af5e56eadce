#!/bin/bash
set -e
/entrypoint/cnibincopy.sh
# A list that is there already may be the administrator's.
[[ -e /host/etc/cni/tuning/allowlist.conf ]] || cp /sysctls/allowlist.conf /host/etc/cni/tuning/
