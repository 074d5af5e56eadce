#!/bin/bash
# Becomes ovnkube. Interconnect is a flag in some images, and always on in later ones. The latest also name each zone after its node.
run_ovnkube() {
  local help flag flags=()
  help=$(/usr/bin/ovnkube --help 2>&1) || true
  [[ $help != *--enable-interconnect* || " $* " == *' --enable-interconnect '* ]] || flags+=(--enable-interconnect)
  for flag; do
    [[ $flag == --zone=* && $help == *--init-node* && $help != *'--zone '* ]] || flags+=("$flag")
  done
  set -x
  exec /usr/bin/ovnkube --loglevel="$OVN_KUBE_LOG_LEVEL" "${flags[@]}"
}
