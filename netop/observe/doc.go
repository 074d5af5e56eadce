// Package observe derives an operator's settings from the rest of the cluster.
//
// A [Controller] runs a list of [Observer] functions and stores what they
// return in spec.observedConfig of the embedder's operator object. A [Syncer]
// keeps copies of ConfigMaps and Secrets. [CloudProvider] is an observer that
// uses both.
//
// Each is a controller-runtime Runnable, and needs no network operator. Neither
// declares watches or uses the manager's cache: whatever is read is watched,
// and nothing else.
//
// Both run only in a manager's leader. Their role needs get, list and watch on what they
// read, and get, watch, create and update on Leases: see [Target.NoLease].
//
// # The operator object
//
// It needs spec.observedConfig, an object that preserves unknown fields, and
// status.conditions with a status subresource. The conditions ConfigObservationDegraded and
// ResourceSyncControllerDegraded are True with the reason Error and a line for each
// failure, and otherwise False. If it has spec.managementState, nothing is copied while
// that is Unmanaged or Removed.
//
// # Observers
//
// Their results are merged, and written if that is a change. The event
// ObservedConfigChanged then names the keys, and no values. If the write fails, the Warning
// ObservedConfigWriteError says so, and the condition shows that in place of the observers'
// errors.
//
// Nothing is written if an observer panics or returns what is not JSON. A stored value that
// is not an object counts as empty. An observer that cannot tell yet should return its part
// of what is stored, with [Pruned].
//
// # Copies
//
// A copy's data is replaced, and its labels and annotations are merged. Owners, finalizers
// and kubectl's last-applied annotation are not copied.
//
//   - A copy that is immutable, or a Secret of another type, is recreated.
//   - One labelled config.openshift.io/inject-trusted-cabundle: "true" keeps its
//     ca-bundle.crt, unless the source has one.
//   - A service account's token is an error until it has been filled in. Its copy is
//     Opaque, without the account's annotations.
//   - Half of a TLS Secret, chosen by [Rule.Keys], is Opaque too.
//
// # The cloud provider
//
// From release 4.16 [CloudProvider] returns nothing, since the cloud providers have left
// Kubernetes: today's kube-apiserver exits on --cloud-provider and --cloud-config. The rest
// of this section is about earlier releases.
//
// The name is "external" if status.platformStatus of Infrastructure/cluster says so, and
// otherwise the in-tree name of status.platform, if it has one. Below, "the gate" holds if
// ExternalCloudProvider or ExternalCloudProvider<Platform> is on, or if the release lists
// neither.
//
//   - AWS, VSphere, AlibabaCloud, IBMCloud, KubeVirt, Nutanix, OpenStack and PowerVS are
//     always external.
//   - Azure is external with the gate or on Azure Stack, and otherwise "azure".
//   - GCP is external with the gate, and otherwise "gce".
//   - External is external with the gate, if cloudControllerManager.state is External.
//   - BareMetal, Libvirt, None and oVirt have no name. Nor has any other, which also gets
//     the Warning ObserveCloudProvidersFailed.
//
// AWS, Azure, GCP and VSphere also have a configuration file. Its source is the key
// cloud.conf of openshift-config-managed/kube-cloud-config if that exists, or else the
// ConfigMap of openshift-config and the key that spec.cloudConfig names. With neither, the
// copy is deleted. The path is
// /etc/kubernetes/static-pod-resources/configmaps/cloud-config/KEY, and the event
// ObserveCloudProviderNamesChanges announces a new one.
//
// The stored values and the copy stay as they are until the feature gates are known, and
// while anything cannot be read. A missing Infrastructure/cluster counts as that, with the
// Warning ObserveCloudProviderNames.
package observe
