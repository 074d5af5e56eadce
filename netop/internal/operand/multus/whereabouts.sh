#!/bin/bash
# Usage: install|watch SERVER
# Gives the whereabouts plugin, which runs on the node, this pod's credentials.
set -euo pipefail
server=$2
account=/var/run/secrets/kubernetes.io/serviceaccount
folder=$CNI_CONF_DIR/whereabouts.d
written=

refresh_kubeconfig() {
  local token authority='' draft
  token=$(<"$account/token")
  [[ ! -f $account/ca.crt ]] || authority=$(base64 -w0 "$account/ca.crt")
  [[ "$token $authority" != "$written" ]] || return 0

  # Private from the start, and never seen half written.
  draft=$(mktemp "$folder/.kubeconfig.XXXXXXXX")
  cat >"$draft" <<END
apiVersion: v1
kind: Config
current-context: whereabouts-context
contexts: [{name: whereabouts-context, context: {cluster: local, user: whereabouts, namespace: "$WHEREABOUTS_NAMESPACE"}}]
clusters: [{name: local, cluster: {server: $server, certificate-authority-data: "$authority"}}]
users: [{name: whereabouts, user: {token: "$token"}}]
END
  mv -f "$draft" "$folder/whereabouts.kubeconfig"
  written="$token $authority"
  echo "wrote $folder/whereabouts.kubeconfig"
}

mkdir -p "$folder"
refresh_kubeconfig

if [[ $1 == install ]]; then
  echo "$NODENAME" >"$folder/nodename"
  # In place: the controller's pod has a mount on this file.
  cp /etc/whereabouts/config/whereabouts.conf "$folder/whereabouts.conf"
  chmod 600 "$folder/whereabouts.conf"
  exit
fi

trap 'exit 0' TERM INT
while true; do
  sleep 60 &
  wait $!
  refresh_kubeconfig
done
