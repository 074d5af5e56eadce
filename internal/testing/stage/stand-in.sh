#!/bin/bash
# Takes the place of the programs that the tests do not have.
set -eu
trap 'exit 0' TERM

mint_tokens() {
  local flag
  declare -A option
  for flag; do option[${flag%%=*}]=${flag#*=}; done
  while true; do
    kubectl "--kubeconfig=${option[--kubeconfig]}" "--namespace=${option[--service-account-namespace]}" \
      create token "${option[--service-account-name]}" "--audience=${option[--token-audience]}" >"${option[--token-file]}.new"
    mv "${option[--token-file]}.new" "${option[--token-file]}"
    sleep 600 &
    wait
  done
}

case "${0##*/} ${1:-}" in
"control-plane-operator token-minter") mint_tokens "${@:2}" ;;
control-plane-operator* | kube-rbac-proxy*) sleep infinity & wait ;;
*)
  echo "${0##*/} is only a stand-in" >&2
  exit 1
  ;;
esac
