package envtest

import (
	"context"
	"encoding/json"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	operatorNamespace = "openshift-network-operator"
	roleLabel         = "machineconfiguration.openshift.io/role"
)

// seed creates what the installer and the other operators would have.
func (c *Cluster) seed(ctx context.Context) error {
	var group errgroup.Group
	for _, object := range openShiftObjects(c.options) {
		group.Go(func() error { return c.create(ctx, object) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, object := range c.options.Objects {
		if err := c.create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// create goes by apply, since the API server holds up a create for two seconds after a CRD is new.
func (c *Cluster) create(ctx context.Context, object client.Object) error {
	kind, err := c.Client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return err
	}
	dropNulls(content)
	target := &unstructured.Unstructured{Object: content}
	target.SetGroupVersionKind(kind)
	body, err := json.Marshal(target)
	if err != nil {
		return err
	}
	status, _, _ := unstructured.NestedMap(content, "status")
	patch, owner := client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("installer")
	if err = c.Client.Patch(ctx, target, patch, owner); err == nil && len(status) > 0 {
		err = client.IgnoreNotFound(c.Client.Status().Patch(ctx, target, patch, owner)) // not every kind has the subresource
	}
	if err != nil {
		return fmt.Errorf("creating %s %s: %w", kind.Kind, object.GetName(), err)
	}
	return nil
}

// dropNulls removes what a Go type writes for an unset field, which a create would ignore but an apply refuses.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if dropNulls(field); field == nil {
				delete(value, name)
			}
		}
	case []any:
		for _, element := range value {
			dropNulls(element)
		}
	}
}

func openShiftObjects(o Options) []client.Object {
	singleton := metav1.ObjectMeta{Name: "cluster"}
	objects := []client.Object{
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "cluster-config-v1"},
			Data: map[string]string{"install-config": fmt.Sprintf(
				"controlPlane: {replicas: %d}\nnetworking: {machineNetwork: [{cidr: 10.0.0.0/16}]}\n", o.Nodes.ControlPlane)},
		},
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "bootstrap"},
			Data:       map[string]string{"status": "complete"},
		},
		&configv1.Network{ObjectMeta: singleton, Spec: *o.Network},
		&configv1.Proxy{ObjectMeta: singleton},
		&operv1.Console{ObjectMeta: singleton, Spec: operv1.ConsoleSpec{OperatorSpec: operv1.OperatorSpec{ManagementState: operv1.Managed}}},
		infrastructure(o), featureGate(o), clusterVersion(o), machineConfigOperator(o),
		pool("master", o.Nodes.ControlPlane), pool("worker", o.Nodes.Workers),
	}
	for _, name := range []string{operatorNamespace, "openshift-cloud-network-config-controller", "openshift-config", "openshift-config-managed"} {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for n := range o.Nodes.ControlPlane + o.Nodes.Workers {
		objects = append(objects, node(n, n < o.Nodes.ControlPlane))
	}
	return objects
}

func infrastructure(o Options) client.Object {
	topology := configv1.HighlyAvailableTopologyMode
	if o.Nodes.ControlPlane == 1 {
		topology = configv1.SingleReplicaTopologyMode
	}
	return &configv1.Infrastructure{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Spec:       configv1.InfrastructureSpec{PlatformSpec: configv1.PlatformSpec{Type: o.Platform}},
		Status: configv1.InfrastructureStatus{
			InfrastructureName:     "test-x7k2p",
			APIServerURL:           "https://api.test.example.invalid:6443",
			APIServerInternalURL:   "https://api-int.test.example.invalid:6443",
			ControlPlaneTopology:   topology,
			InfrastructureTopology: topology,
			PlatformStatus:         &configv1.PlatformStatus{Type: o.Platform},
		},
	}
}

func featureGate(o Options) client.Object {
	gate := &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	for _, version := range o.Versions {
		details := configv1.FeatureGateDetails{Version: version}
		for _, name := range o.FeatureGates {
			details.Enabled = append(details.Enabled, configv1.FeatureGateAttributes{Name: name})
		}
		gate.Status.FeatureGates = append(gate.Status.FeatureGates, details)
	}
	return gate
}

func clusterVersion(o Options) client.Object {
	now, release := metav1.Now(), configv1.Release{Version: o.Versions[0], Image: "example.invalid/release:" + o.Versions[0]}
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: "version"},
		Spec:       configv1.ClusterVersionSpec{ClusterID: "00000000-0000-4000-8000-000000000001"},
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
		Spec:       mcfgv1.MachineConfigPoolSpec{MachineConfigSelector: &metav1.LabelSelector{MatchLabels: map[string]string{roleLabel: role}}},
		Status:     mcfgv1.MachineConfigPoolStatus{MachineCount: count, UpdatedMachineCount: count, ReadyMachineCount: count},
	}
}

func node(n int, controlPlane bool) client.Object {
	name := fmt.Sprintf("node-%d", n)
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	if controlPlane {
		labels["node-role.kubernetes.io/master"], labels["node-role.kubernetes.io/control-plane"] = "", ""
	} else {
		labels["node-role.kubernetes.io/worker"] = ""
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.0.%d.%d", 1+n/250, 1+n%250)}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}},
		},
	}
}
