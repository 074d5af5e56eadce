#!/bin/bash
# Once IPsec is turned off, removes what the monitor had no time to.
set +e
until use_node_identity; do :; done

flush_if_off() {
  local config
  ! host_monitors || return 0 # that monitor stays, and removes them itself
  # An API server that does not answer is no reason to drop every connection.
  config=$(kubectl get networks.operator.openshift.io cluster \
    -o 'jsonpath={.spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig}') || return
  if [[ $config == '{}' || $config == *'"mode":"Full"'* ]]; then
    return
  fi
  say "IPsec is off: removing its connections"
  flush_associations
  rm -f /etc/ipsec.d/openshift.conf
  on_host ipsec restart # brings the administrator's own connections back
}

monitor_gone() { ! signal_monitor 0; }

stop() {
  retry 16 1 monitor_gone || say "ovs-monitor-ipsec is still running"
  flush_if_off
  exit 0
}
trap stop TERM

retry 301 1 test -r /var/run/openvswitch/ovs-monitor-ipsec.pid || fail "ovs-monitor-ipsec has not started"
until monitor_gone; do
  sleep 1
done
flush_if_off
while sleep 1; do :; done
