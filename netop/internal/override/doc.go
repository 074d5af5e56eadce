// Package override reads the ConfigMaps with which administrators set what the API has no field for.
//
// They are in openshift-network-operator. A value that cannot be parsed is ignored, with a
// warning in the log.
//
//   - ovn-kubernetes-config-overrides has openflow-probe in seconds (from 4.18),
//     advertised-udn-isolation-mode (from 4.19) and the boolean allow-icmp-network-policy
//     (from 4.22).
//   - ovs-flows-config adds an IPFIX collector: sharedTarget as host:port, or else
//     nodePort, a port of each node. With neither it is ignored. It may also have
//     cacheActiveTimeout, a duration that is cut to whole seconds, and the numbers
//     cacheMaxFlows and sampling.
//   - gateway-mode-config has mode, local or shared. It is read only while the spec has no
//     gatewayConfig.
//   - udp-aggregation-config turns UDP aggregation off with disable-udp-aggregation:
//     "true".
//   - iptables-alerter-config removes the alerter with enabled: "false".
//   - network-node-identity removes node identity if enabled is anything but "true".
//   - hardware-offload-config has each mode's label, as key= or key=value, in
//     dpu-host-mode-label, smart-nic-mode-label and dpu-mode-label. DPU host and smart NIC
//     pods request one of mgmt-port-resource-name. From 5.0, mgmt-port-resource-count asks
//     for more, and dpu-node-lease-renew-interval and dpu-node-lease-duration, 10 and 40
//     seconds by default, time the Lease by which a host watches its DPU.
//
// Deleting one restores the defaults, with one exception: while nodes have their mode or
// its resource from hardware-offload-config, the main pass waits for that to come back. It
// also waits for a deleted openshift-config-managed/kube-cloud-config that held the cloud's
// CA or, on OpenStack, anything, unless spec.cloudConfig of Infrastructure/cluster was
// cleared. To do without either, create it empty.
//
// # Log levels
//
// The operands' pods themselves read an optional ConfigMap env-overrides from their own
// namespace, when they start. In openshift-ovn-kubernetes a key is a node's name, or
// _master for the control plane, northd and the databases. Its value is a shell script that
// the container sources:
//
//	data:
//	  worker-0: |
//	    OVN_KUBE_LOG_LEVEL=5
//	    OVN_LOG_LEVEL=dbg
//
// Node identity takes LOGLEVEL under _master. FRR takes one flag, such as
// --log-level=debug, under frrk8s-loglevel.
package override
