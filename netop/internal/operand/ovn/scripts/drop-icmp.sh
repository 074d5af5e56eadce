#!/bin/bash
# On Azure, ignores "fragmentation needed" from the cluster's own nodes, which would shrink the path MTU.
use_node_identity

# oc observe calls this with a pod's namespace, name and host address.
handler=/var/run/ovn/drop-icmp-from.sh
cat >"$handler" <<HANDLER
#!/bin/bash
$(declare -f drop_icmp_from)
[[ \$3 != *.* ]] || drop_icmp_from "\$3"
HANDLER
chmod 0755 "$handler"

set -x
filter_icmp

# For whoever reads this log.
for table in addr route; do
  ip "$table" show
done
show_firewall

exec oc observe pods -n openshift-ovn-kubernetes --listen-addr= \
  -l app=ovnkube-node -a '{ .status.hostIP }' -- "$handler"
