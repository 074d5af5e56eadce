// Package operand lists the built-in operands, each of which has a folder here.
//
// An operand is a part of the network that netop installs, and docs/operands.md says when
// each is. Their names, namespaces and selectors are upstream's.
//
// Two components cannot render the same object: the render fails, and names both.
//
// # Users' text
//
// Operands are built from Go values and scripts are fixed files, so no text of a user's is
// pasted into YAML or a shell.
//
//   - The audit destination and facility, flow collectors, override values and proxy URLs
//     reach their program unchanged, in one argument or variable.
//   - Raw CNI configuration, macvlan settings and kube-proxy arguments are refused by field
//     name, or reach their parser unchanged. So are the names of additional networks.
//   - In ovnkube.conf a quote, a backslash or anything but printable ASCII is refused by
//     key.
//
// # Feature gates
//
// A gate is off before its first release, whatever FeatureGate/cluster says. After that,
// one that the object does not list has its default. Package [example.com/internal/dialect]
// has the releases and the defaults.
//
//   - AdminNetworkPolicy adds that API and BaselineAdminNetworkPolicy, and
//     PersistentIPsForVirtualization adds IPAMClaim.
//   - NetworkSegmentation adds user-defined networks, and PreconfiguredUDNAddresses their
//     reserved subnets and gateway addresses.
//   - DNSNameResolver has the names in egress firewalls resolved through objects of that
//     kind.
//   - OVNObservability runs ovnkube with --enable-observability.
//   - NetworkConnect adds ClusterNetworkConnect and its controller.
//   - EVPN adds those fields to ClusterUserDefinedNetwork and, with route advertisements,
//     the VTEP API and --enable-evpn.
//   - NoOverlayMode gives effect to transport, noOverlayConfig and bgpManagedConfig, unless
//     hosted.
//   - AWSDualStackInstall, AzureDualStackInstall and GCPDualStackInstall let validation
//     allow a dual-stack install on that platform.
//   - ShortCertRotation and ConfigurablePKI are for the controllers pki and signer, and
//     NetworkObservabilityInstall for observability.
//
// # TLS profile
//
// From 5.0 the operands' servers follow tlsSecurityProfile of APIServer/cluster, or of the
// HostedControlPlane, once its tlsAdherence is StrictAllComponents. Ciphers that the
// servers do not know are left out. A custom profile that leaves none for TLS 1.2 fails the
// render.
//
// # Differences from upstream
//
// Package [example.com/netop/internal/operand/ovn] has those of OVN-Kubernetes. These
// change behaviour too:
//
//   - A pod restarts when a setting that it reads changes, and spelling out a default
//     restarts nothing. Upstream hashes few of its files, so other changes wait for an
//     unrelated restart.
//   - The four pods in a management cluster share one placement rule. They keep
//     tolerationSeconds and mount the CA read-only, and with a run-as user all are non-root
//     with the default seccomp profile.
//   - Hosted on GCP, every release can set GOOGLE_APPLICATION_CREDENTIALS, since newer
//     HyperShift passes a credentials file.
//   - Faults that a later branch fixed are fixed in every release. The console plugin
//     ignores the default node selector. A managed BGP mesh listens on 179 and may
//     advertise. FRR's AS numbers have 32 bits, and its webhook can be replaced on a single
//     node. The hosted cloud controller's token has an audience.
//   - Some read rights that a later release added are there in all, and the control plane
//     may always create NetworkAttachmentDefinitions.
//   - The Multus admission controller keeps its list of namespaces to ignore until an
//     upgrade, so creating one restarts nothing.
//   - The kubeconfig of whereabouts is replaced atomically, and written when the watcher
//     starts. The plugin never reads half a file, or the token of a pod that is gone.
//   - kube-proxy's metrics sidecar waits only for its certificate. Upstream also queries
//     the API, which only times a log message.
//   - The iptables alerter survives an API error, and cuts the rule that it quotes to 600
//     printable characters, since the pod wrote that.
//   - A failure to apply a monitoring object never fails a pass: the network must come up
//     without Prometheus.
//   - The autoscaler does not evict dhcp-daemon, since leases must outlast the pods that
//     hold them.
//
// These have no effect on what runs:
//
//   - Scripts, descriptions, and the texts of alerts, policies and CRD validations are
//     netop's own.
//   - Flags come in another order, a shell that only started one program is gone, and nginx
//     reads its file where it is mounted.
//   - Container ports have distinct names within a pod.
//   - Fields and configuration keys that state a default are left out, as are the
//     capabilities of a privileged container, include.release.openshift.io annotations
//     outside namespaces, and version annotations on ConfigMaps.
//   - From 4.22, --enable-interconnect is passed if the image's ovnkube knows it, and
//     --zone unless it does not. In every release the control plane gets the masquerade
//     subnets, and the multi-network policy daemon its node's name. A DPU's Lease is set by
//     flags, not variables.
//   - The hosted copy of Secret ovn-cert states its type, and CRDs mark the lists of label
//     selectors as atomic, which is the default.
//   - Some pods and monitoring objects have more labels, and every container reports its
//     last log lines when it crashes.
//
// # Tests
//
// A variant is one of the inputs of package rendertest. Together they turn on every operand
// and option but OpenShiftSDN. What they render goes to the programs that consume it:
//
//   - kube-apiserver accepts every object with strict field validation, and a second apply
//     changes nothing. With the CRDs it accepts sample objects and refuses spoiled ones,
//     and the admission policies refuse and allow the right requests. OpenShift's own
//     admission, such as security context constraints, is not there.
//   - Launch scripts, probes and hooks run under bash with stand-ins for their programs:
//     see package standin. That does not show that the images have those programs.
//   - kube-proxy validates its file and prints each setting back, and the macvlan and
//     static plugins attach a network namespace.
//   - promtool parses every rule, which does not show that an alert fires, and shellcheck
//     finds nothing in any script.
//   - If the variable OVNKUBE names that program, it parses every flag and configuration
//     key, up to where it looks for Open vSwitch. As the cluster manager, with only the
//     rendered rights, it gives each Node a subnet.
//
// The tests need shellcheck, promtool, unshare with the right to create user namespaces,
// iproute2 and the CNI plugins.
//
// # Comparing with upstream
//
// This needs upstream's source, so CI does not repeat it. Give upstream's render function
// the same inputs as netop's: the variants, each feature gate alone, an upgrade, and
// combinations of clouds, IPsec and hosting. Then compare
//
//   - the kinds, namespaces and names, and each object field by field, with configuration
//     files parsed;
//   - each container's command, probes and hooks under the same stand-ins: the calls in
//     order, the environment, the exit status and the files written;
//   - every combination of group, resource, verb and name in the roles, and the subjects of
//     bindings;
//   - the CRDs' schemas with their CEL rules, the alerts' expressions, and what admission
//     policies and webhooks match.
//
// Stand-ins succeed unless told otherwise, so read the failure paths of upstream's scripts,
// and the MTU prober's Job.
package operand
