#!/bin/bash
# In a live migration, gives the node the subnet that it has under OpenShiftSDN. It then runs
# the arguments, or on a node that still has that plugin, the hybrid overlay with their flags.
trap 'exit 0' TERM INT
label=migration.network.openshift.io/plugin
if [[ -d /sys/class/net/br-ex ]]; then
  export NODE_CNI=OVNKubernetes
  kubectl label node "$K8S_NODE" "$label-"
else
  export NODE_CNI=OpenShiftSDN
  kubectl label node "$K8S_NODE" --overwrite "$label="
fi

find_subnet() { subnet=$(kubectl get hostsubnet "$K8S_NODE" -o 'jsonpath={.subnet}') && [[ -n $subnet ]]; }
retry 100 3 find_subnet || fail "node $K8S_NODE has no HostSubnet"
kubectl annotate node "$K8S_NODE" --overwrite "k8s.ovn.org/node-subnets={\"default\":[\"$subnet\"]}" "k8s.ovn.org/hybrid-overlay-node-subnet=$subnet"
[[ $NODE_CNI == OpenShiftSDN ]] || exec "$@"

# These would be stale by the time that the node boots into OVN-Kubernetes.
rm -f /etc/ovn/ovnnb_db.db /etc/ovn/ovnsb_db.db
flags=()
for flag; do
  case $flag in
    --config-file=* | --bootstrap-kubeconfig=* | --cert-dir=* | --cert-duration=* | --gateway-v?-join-subnet=* | --cluster-manager-v?-transit-switch-subnet=*)
      flags+=("$flag")
      ;;
  esac
done
exec /usr/bin/hybrid-overlay-node --node "$K8S_NODE" "${flags[@]}"
