#!/bin/bash
# Takes the node over from any earlier daemon, installs the CNI plugin, and runs the daemon with the arguments.
set -euo pipefail
announcement=/etc/cni/net.d/80-openshift-network.conf
fail() {
  echo "$1" >&2
  exit 1
}

trap 'jobs -p | xargs -r kill; rm -f "$announcement"; exit 0' TERM
waits=0
while socat - UNIX-CONNECT:/var/run/openshift-sdn/cniserver/socket <<<test &>/dev/null; do
  echo "an earlier daemon still serves the CNI socket"
  sleep 15 &
  wait
  ((++waits <= 40)) || fail "giving up after ten minutes"
done

for overrides in /etc/sysconfig/openshift-sdn "/env/$K8S_NODE_NAME"; do
  set -a
  # shellcheck source=/dev/null
  [[ ! -f $overrides ]] || . "$overrides"
  set +a
done

# The plugin runs on the node, so it has to match the node's C library.
rhel=$(
  # shellcheck source=/dev/null
  . /host/etc/os-release
  case $ID/${VARIANT_ID:-} in
    rhcos/* | scos/*) IFS=: read -r _ _ _ _ version _ <<<"$CPE_NAME" ;;
    rhel/*) version=$VERSION_ID ;;
    fedora/coreos) version=8 ;;
    *) fail "the image has no CNI plugin for a node that runs $ID ${VARIANT_ID:-}" ;;
  esac
  echo "${version%%.*}"
)
plugins=/opt/cni/bin
case $rhel in
  8 | 9) plugins+=/rhel$rhel ;;
  *) echo "the image has no CNI plugin for RHEL $rhel; trying its default one" >&2 ;;
esac
rm -f "$announcement"
cp -f "$plugins/openshift-sdn" /host-cni-bin/

if [[ -f /config-mtu-migration/mtu.yaml ]]; then
  set -- "$@" --mtu-override /config-mtu-migration/mtu.yaml
fi
exec /usr/bin/openshift-sdn-node --node-name "$K8S_NODE_NAME" --node-ip "$K8S_NODE_IP" "$@" --v "${OPENSHIFT_SDN_LOG_LEVEL:-2}"
