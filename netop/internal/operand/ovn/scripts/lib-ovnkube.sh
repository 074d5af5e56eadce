#!/bin/bash
# Becomes ovnkube. Interconnect is a flag in some images, and always on in later ones.
run_ovnkube() {
  if [[ $(/usr/bin/ovnkube --help 2>&1) == *--enable-interconnect* ]]; then
    set -- --enable-interconnect "$@"
  fi
  set -x
  exec /usr/bin/ovnkube --loglevel="$OVN_KUBE_LOG_LEVEL" "$@"
}
