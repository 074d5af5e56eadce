#!/bin/bash
# On Azure, ignores "fragmentation needed" from the cluster's own nodes, which would shrink the path MTU.
use_node_identity

# oc observe calls this with a pod's namespace, name and host address.
handler=/var/run/ovn/add_iptables.sh
cat >"$handler" <<'HANDLER'
#!/bin/sh
[ -n "$3" ] || exit 0
set -- CHECK_ICMP_SOURCE -p icmp -s "$3" -j ICMP_ACTION
iptables -C "$@" || iptables -A "$@"
HANDLER
chmod 0755 "$handler"

# An earlier pod may have left any of these behind.
empty_chain() {
  iptables -N "$1" || true
  iptables -F "$1"
}
jump=(INPUT -p icmp --icmp-type fragmentation-needed -j CHECK_ICMP_SOURCE)
set -x
iptables -X CHECK_ICMP_SOURCE || true
empty_chain CHECK_ICMP_SOURCE
iptables -D "${jump[@]}" || true
iptables -I "${jump[@]}"
empty_chain ICMP_ACTION
for target in LOG DROP; do
  iptables -A ICMP_ACTION -j "$target"
done

# For whoever reads this log.
for table in addr route; do
  ip "$table" show
done
iptables -nvL
iptables -nvL -t nat

exec oc observe pods -n openshift-ovn-kubernetes --listen-addr= \
  -l app=ovnkube-node -a '{ .status.hostIP }' -- "$handler"
