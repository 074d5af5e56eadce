package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/dialect"
	"example.com/internal/marks"
)

// The labels that put a node in a hardware offload mode, unless others are configured.
const (
	DPUHostLabel  = "network.operator.openshift.io/dpu-host"
	SmartNICLabel = "network.operator.openshift.io/smart-nic"
	DPULabel      = "network.operator.openshift.io/dpu"
)

// Output is the result of rendering.
type Output struct {
	// Objects are in the order of their components.
	Objects []*unstructured.Unstructured
	// Spec is the effective spec, which is recorded as applied. From netop.Render, it differs from
	// the input's during an MTU migration, and while DPU nodes need kube-proxy.
	Spec operv1.NetworkSpec
	// Steps describe the changes that are under way; see [Builder.Step].
	Steps []string
	// Awaited are the workloads among Objects that those steps wait for.
	Awaited []*unstructured.Unstructured
}

// Render runs the components in order, and reports every one that fails. One
// fails too if it renders an object that was rendered before with other content.
//
// Components see the spec as it is given, and the defaults of the other fields of
// in filled in. Each DaemonSet, Deployment and StatefulSet is annotated with the
// release's version and labelled to count towards the operator's status, unless
// it was rendered with the label networkoperator.openshift.io/generates-operator-status empty.
func Render(in Input, components ...Component) (Output, error) {
	if err := in.check(); err != nil {
		return Output{}, err
	}
	in = in.effective()
	out := Output{Spec: in.Spec}
	var errs []error
	rendered := authors{}
	for _, component := range components {
		if component.Render == nil {
			errs = append(errs, fmt.Errorf("rendering %s: Component.Render is nil", component.Name))
			continue
		}
		var builder Builder
		err := component.Render(&in, &builder)
		objects, addErr := builder.Objects()
		if err = errors.Join(err, addErr, in.finishWorkloads(objects), rendered.claim(component.Name, objects)); err != nil {
			errs = append(errs, fmt.Errorf("rendering %s: %w", component.Name, err))
		}
		out.Objects, out.Steps = append(out.Objects, objects...), append(out.Steps, builder.steps...)
		for _, object := range objects {
			if slices.Contains(builder.awaited, object.GetName()) && marks.IsWorkload(object.GroupVersionKind()) {
				out.Awaited = append(out.Awaited, object)
			}
		}
	}
	if len(errs) > 0 {
		return Output{}, errors.Join(errs...)
	}
	return out, nil
}

func (in *Input) check() error {
	var errs []error
	require := func(field string, set bool) {
		if !set {
			errs = append(errs, fmt.Errorf("rendering: Input.%s is required", field))
		}
	}
	require("Release.Version", in.Release.Version != "")
	require("Cluster.APIServer", in.Cluster.APIServer.Host != "" && in.Cluster.APIServer.Port != "")
	require("Spec.ClusterNetwork", len(in.Spec.ClusterNetwork) > 0)
	require("Spec.ServiceNetwork", len(in.Spec.ServiceNetwork) > 0)
	if in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		ovn := in.Spec.DefaultNetwork.OVNKubernetesConfig
		require("Spec with its defaults filled in", ovn != nil && ovn.MTU != nil && ovn.GenevePort != nil && ovn.PolicyAuditConfig != nil)
	}
	if in.Hosted != nil {
		require("Cluster.Name", in.Cluster.Name != "")
		require("Hosted.Namespace", in.Hosted.Namespace != "")
		require("Hosted.APIServer", in.Hosted.APIServer.Host != "" && in.Hosted.APIServer.Port != "")
	}
	return errors.Join(append(errs, in.Live.CheckUpgrade(in.Release))...)
}

// effective returns a copy of the input as components see it.
func (in *Input) effective() Input {
	e := *in
	e.Spec = *in.Spec.DeepCopy()
	e.Cluster.Platform.Type = cmp.Or(e.Cluster.Platform.Type, configv1.NonePlatformType)
	e.Cluster.ControlPlaneNodes = cmp.Or(e.Cluster.ControlPlaneNodes, 3)
	e.Cluster.FeatureGates = dialect.Of(e.Release.Version).Gates(e.Cluster.FeatureGates, e.Cluster.DisabledFeatureGates)
	offload := &e.Cluster.Offload
	offload.DPUHost.Key = cmp.Or(offload.DPUHost.Key, DPUHostLabel)
	offload.SmartNIC.Key = cmp.Or(offload.SmartNIC.Key, SmartNICLabel)
	offload.DPU.Key = cmp.Or(offload.DPU.Key, DPULabel)
	e.Release.Images.CLIControlPlane = cmp.Or(e.Release.Images.CLIControlPlane, e.Release.Images.CLI)
	if in.Hosted != nil {
		e.Hosted = new(*in.Hosted)
		e.Cluster.TLS = e.Hosted.ControlPlane.TLS
		settings := &e.Hosted.Settings
		settings.CAConfigMap, settings.CAConfigMapKey = cmp.Or(settings.CAConfigMap, marks.ServiceCA), cmp.Or(settings.CAConfigMapKey, marks.ServiceCAKey)
		e.Cluster.ControlPlaneTopology = cmp.Or(e.Cluster.ControlPlaneTopology, configv1.ExternalTopologyMode)
	}
	e.Cluster.ControlPlaneTopology = cmp.Or(e.Cluster.ControlPlaneTopology, configv1.HighlyAvailableTopologyMode)
	e.Cluster.InfrastructureTopology = cmp.Or(e.Cluster.InfrastructureTopology, configv1.HighlyAvailableTopologyMode)
	return e
}

// finishWorkloads adds what status tracking needs, and refuses a container without an image.
func (in *Input) finishWorkloads(objects []*unstructured.Unstructured) error {
	owner := marks.Standalone
	if in.Hosted != nil {
		owner = in.Cluster.Name
	}
	var errs []error
	for _, object := range objects {
		if !marks.IsWorkload(object.GroupVersionKind()) {
			continue
		}
		if value, set := object.GetLabels()[marks.StatusLabel]; !set || value != "" {
			errs = append(errs, setMetadata(object, "labels", marks.StatusLabel, owner))
		}
		errs = append(errs, setMetadata(object, "annotations", marks.VersionAnnotation, in.Release.Version), checkImages(object))
	}
	return errors.Join(errs...)
}

func setMetadata(object *unstructured.Unstructured, field, key, value string) error {
	if current, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", field); current == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", field) // YAML's "labels:" with nothing after it
	}
	return unstructured.SetNestedField(object.Object, value, "metadata", field, key)
}

func checkImages(workload *unstructured.Unstructured) error {
	var errs []error
	for _, field := range []string{"initContainers", "containers"} {
		value, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec", field)
		containers, _ := value.([]any)
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			if image, _ := fields["image"].(string); image == "" {
				errs = append(errs, fmt.Errorf("the release names no image for container %v of %s %s", fields["name"], workload.GetKind(), workload.GetName()))
			}
		}
	}
	return errors.Join(errs...)
}
