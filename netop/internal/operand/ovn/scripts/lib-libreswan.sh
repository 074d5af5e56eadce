#!/bin/bash
await_network() {
  retry 301 1 test -f /etc/cni/net.d/10-ovn-kubernetes.conf || fail "ovnkube-node has not set this node up"
}

check_libreswan() {
  ulimit -n 1024 # libreswan walks through every possible descriptor
  /usr/libexec/ipsec/addconn --config /etc/ipsec.conf --checkconfig
  if [[ -e /usr/libexec/ipsec/_stackmanager ]]; then # gone since libreswan 5.3
    /usr/libexec/ipsec/_stackmanager start
  fi
  /usr/sbin/ipsec --checknss
}

# Keeps a connection for each tunnel. The container ends when this does.
run_monitor() {
  /usr/libexec/platform-python /usr/share/openvswitch/scripts/ovs-monitor-ipsec \
    --pidfile=/var/run/openvswitch/ovs-monitor-ipsec.pid \
    --ike-daemon=libreswan \
    --no-restart-ike-daemon \
    "$@" \
    --ipsec-d /var/lib/ipsec/nss \
    --log-file \
    --monitor \
    unix:/var/run/openvswitch/db.sock
}

# Has the host's systemd run the monitor, and shows its log for good.
run_host_monitor() {
  local settings=/etc/sysconfig/openvswitch
  local monitor='--ipsec-conf=/etc/ipsec.d/openshift.conf --root-ipsec-conf=/etc/ipsec.conf --ipsec-d=/var/lib/ipsec/nss --use-default-crypto'
  if ! host_monitors; then
    sed -i "s|^OPTIONS=\"\"|OPTIONS=\"--no-restart-ike-daemon --ovs-monitor-ipsec-options='$monitor'\"|" "$settings"
    host_monitors || fail "$settings has OPTIONS of its own, or none: add --no-restart-ike-daemon --ovs-monitor-ipsec-options='$monitor'"
  fi
  on_host systemctl enable --now openvswitch-ipsec
  trap 'exit 0' TERM
  while true; do
    on_host journalctl --follow --unit=openvswitch-ipsec &
    wait $! || sleep 2
  done
}
