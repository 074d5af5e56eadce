package envtest

import (
	"fmt"
	"hash/crc32"
	"maps"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	operatorNamespace = "openshift-network-operator"
	roleLabel         = "machineconfiguration.openshift.io/role"
)

// openShiftObjects are what the installer and the other operators would have made.
func (b blueprint) openShiftObjects() []client.Object {
	singleton := metav1.ObjectMeta{Name: "cluster"}
	objects := []client.Object{
		installConfig(b),
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "bootstrap"},
			Data:       map[string]string{"status": "complete"},
		},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "openshift-user-critical"}, Value: 1_000_000_000},
		&configv1.Network{ObjectMeta: singleton, Spec: *b.Network},
		&configv1.Proxy{ObjectMeta: singleton},
		&operv1.Console{ObjectMeta: singleton, Spec: operv1.ConsoleSpec{OperatorSpec: operv1.OperatorSpec{ManagementState: operv1.Managed}}},
		infrastructure(b), featureGate(b.Options), clusterVersion(b),
	}
	if !b.guest {
		objects = append(objects, machineConfigOperator(b.Options), pool("master", b.Nodes.ControlPlane), pool("worker", b.Nodes.Workers))
	}
	for n := range b.Nodes.ControlPlane + b.Nodes.Workers {
		objects = append(objects, node(b, n))
	}
	return objects
}

func (b blueprint) clusterID() string {
	number := uint32(1)
	if b.guest {
		number = crc32.ChecksumIEEE([]byte(b.name))
	}
	return fmt.Sprintf("00000000-0000-4000-8000-%012x", number)
}

func (b blueprint) infrastructureName() string { return b.name + "-x7k2p" }

func installConfig(b blueprint) client.Object {
	replicas := b.Nodes.ControlPlane
	if b.guest {
		replicas = 1 // whatever the truth, as in HyperShift
	}
	var machineNetwork []string
	for _, family := range b.IPFamilies {
		machineNetwork = append(machineNetwork, fmt.Sprintf("{cidr: %q}", defaultRanges(family).machine))
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "cluster-config-v1"},
		Data: map[string]string{"install-config": fmt.Sprintf(
			"controlPlane: {replicas: %d}\nnetworking: {machineNetwork: [%s]}\n", replicas, strings.Join(machineNetwork, ", "))},
	}
}

func infrastructure(b blueprint) client.Object {
	workerTopology := configv1.HighlyAvailableTopologyMode
	if b.Topology == configv1.SingleReplicaTopologyMode {
		workerTopology = b.Topology
	}
	platform := &configv1.PlatformStatus{Type: b.Platform}
	switch b.Platform {
	case configv1.AWSPlatformType:
		platform.AWS = &configv1.AWSPlatformStatus{Region: "us-east-1"}
	case configv1.AzurePlatformType:
		platform.Azure = &configv1.AzurePlatformStatus{CloudName: configv1.AzurePublicCloud, ResourceGroupName: b.infrastructureName() + "-rg"}
	case configv1.GCPPlatformType:
		platform.GCP = &configv1.GCPPlatformStatus{ProjectID: b.name, Region: "us-central1"}
	}
	return &configv1.Infrastructure{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Spec:       configv1.InfrastructureSpec{PlatformSpec: configv1.PlatformSpec{Type: b.Platform}},
		Status: configv1.InfrastructureStatus{
			InfrastructureName:     b.infrastructureName(),
			APIServerURL:           b.apiURL("api"),
			APIServerInternalURL:   b.apiURL("api-int"),
			ControlPlaneTopology:   b.Topology,
			InfrastructureTopology: workerTopology,
			Platform:               b.Platform, // deprecated, but the installer still sets it
			PlatformStatus:         platform,
		},
	}
}

func featureGate(o Options) client.Object {
	gate := &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	gate.Spec.FeatureSet = o.FeatureSet
	for _, version := range o.Versions {
		details := configv1.FeatureGateDetails{Version: version}
		for _, name := range o.FeatureGates {
			details.Enabled = append(details.Enabled, configv1.FeatureGateAttributes{Name: name})
		}
		gate.Status.FeatureGates = append(gate.Status.FeatureGates, details)
	}
	return gate
}

func clusterVersion(o blueprint) client.Object {
	now, release := metav1.Now(), configv1.Release{Version: o.Versions[0], Image: releaseImage(o.Versions[0])}
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: "version"},
		Spec:       configv1.ClusterVersionSpec{ClusterID: configv1.ClusterID(o.clusterID())},
		Status: configv1.ClusterVersionStatus{
			Desired: release,
			History: []configv1.UpdateHistory{{
				State: configv1.CompletedUpdate, Version: release.Version, Image: release.Image, StartedTime: now, CompletionTime: &now,
			}},
			AvailableUpdates: []configv1.Release{},
		},
	}
}

func machineConfigOperator(o Options) client.Object {
	now := metav1.Now()
	return &configv1.ClusterOperator{
		ObjectMeta: metav1.ObjectMeta{Name: "machine-config"},
		Status: configv1.ClusterOperatorStatus{
			Versions: []configv1.OperandVersion{{Name: "operator", Version: o.Versions[0]}},
			Conditions: []configv1.ClusterOperatorStatusCondition{
				{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue, LastTransitionTime: now},
				{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse, LastTransitionTime: now},
				{Type: configv1.OperatorProgressing, Status: configv1.ConditionFalse, LastTransitionTime: now},
			},
		},
	}
}

func pool(role string, machines int) client.Object {
	count := int32(machines) //nolint:gosec // a number of nodes
	return &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: role},
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: &metav1.LabelSelector{MatchLabels: map[string]string{roleLabel: role}},
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{"node-role.kubernetes.io/" + role: ""}},
		},
		Status: mcfgv1.MachineConfigPoolStatus{MachineCount: count, UpdatedMachineCount: count, ReadyMachineCount: count},
	}
}

func releaseImage(version string) string { return "example.invalid/release:" + version }

func nodeName(n int) string { return fmt.Sprint("node-", n) }

func node(o blueprint, n int) client.Object {
	name := nodeName(n)
	labels := map[string]string{
		corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", // the kubelet still sets these
	}
	if n < o.Nodes.ControlPlane {
		labels["node-role.kubernetes.io/master"], labels["node-role.kubernetes.io/control-plane"] = "", ""
	}
	if n >= o.Nodes.ControlPlane || o.Nodes.Workers == 0 { // without workers, the control plane does their work
		labels["node-role.kubernetes.io/worker"] = ""
	}
	if o.RealNodes != nil { // the kubelet says the rest, but may not name its own roles
		maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasSuffix(key, "/arch") })
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	}
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("16"), corev1.ResourceMemory: resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("120Gi"), corev1.ResourcePods: resource.MustParse("250"),
	}
	status := corev1.NodeStatus{
		Capacity: capacity, Allocatable: capacity,
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}},
	}
	for _, family := range o.IPFamilies {
		status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ofFamily(o.nodeAddresses(n), family).String()})
	}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Status: status}
}
