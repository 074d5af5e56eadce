#!/bin/bash
# On Azure, ignores "fragmentation needed" from the cluster's own nodes, which would shrink the path MTU.
set -eux

# oc observe calls this with a pod's namespace, name and host address.
handler=/var/run/add_iptables.sh
cat >"$handler" <<'HANDLER'
#!/bin/sh
[ -n "$3" ] || exit 0
set -- AZURE_CHECK_ICMP_SOURCE -p icmp -s "$3" -j AZURE_ICMP_ACTION
iptables -C "$@" || iptables -A "$@"
HANDLER
chmod 0755 "$handler"

# An earlier pod may have left any of these behind.
empty_chain() {
  iptables -N "$1" || true
  iptables -F "$1"
}
jump=(INPUT -p icmp --icmp-type fragmentation-needed -j AZURE_CHECK_ICMP_SOURCE)
iptables -X AZURE_CHECK_ICMP_SOURCE || true
empty_chain AZURE_CHECK_ICMP_SOURCE
iptables -D "${jump[@]}" || true
iptables -I "${jump[@]}"
empty_chain AZURE_ICMP_ACTION
for target in LOG DROP; do
  iptables -A AZURE_ICMP_ACTION -j "$target"
done

exec oc observe pods -n openshift-sdn --listen-addr= -l app=sdn --template '{ .status.hostIP }' -- "$handler"
