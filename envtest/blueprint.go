package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/binaries"
	"example.com/envtest/internal/controlplane"
	"example.com/envtest/internal/crds"
)

// blueprint is everything that decides what a cluster starts with.
type blueprint struct {
	Options
	// name goes into the infrastructure name, the cluster ID and the API's URLs.
	name string
	// guest is a cluster whose control plane is hosted. It has no machine config operator.
	guest bool
	// management hosts a guest that has real nodes. Its first node runs the API server, and they share a network.
	management *realNodes
	// number is the cluster's among those on that network.
	number int
	// standIns are further CRDs, for which the user may give the real ones.
	standIns []*crds.CRD
}

// content is what goes into a cluster.
type content struct {
	crds []*crds.CRD
	// builtIn objects do not depend on each other; extra ones are the user's, in order.
	builtIn, extra []*unstructured.Unstructured
	// webhooks are the configurations that lead to the test. They come last, since it serves none yet.
	webhooks      []*unstructured.Unstructured
	callsWebhooks bool
}

func (o Options) binary(ctx context.Context, name string) (string, error) {
	finder := binaries.FromEnvironment()
	finder.Assets, finder.Version = cmp.Or(finder.Assets, o.BinaryAssetsDirectory), strings.TrimPrefix(o.KubernetesVersion, "v")
	return finder.Find(ctx, name)
}

func (b blueprint) servers(ctx context.Context) (options controlplane.Options, err error) {
	names := []string{binaries.APIServer, binaries.Etcd}
	if b.RealControllers {
		names = append(names, controlplane.ControllerManager, controlplane.Scheduler)
	}
	options.Programs = map[string]string{}
	for _, name := range names {
		if options.Programs[name], err = b.binary(ctx, name); err != nil {
			return options, err
		}
	}
	options.Flags, options.FeatureGates = b.APIServerFlags, b.KubernetesFeatureGates
	// The other family is always served too, so that a test can convert the cluster to dual stack.
	options.ServiceNetwork = []string{defaultRanges("IPv4").services, defaultRanges("IPv6").services}
	if b.IPFamilies[0] == "IPv6" {
		slices.Reverse(options.ServiceNetwork)
	}
	if b.RealNodes != nil { // its Services must be where the network expects them
		options.ServiceNetwork = slices.Concat(b.Network.ServiceNetwork, options.ServiceNetwork[len(b.Network.ServiceNetwork):])
	}
	return options, nil
}

// given returns what the options themselves hold.
func (b blueprint) given(scheme *runtime.Scheme) (*content, error) {
	definitions, err := readFiles("CRDDirectoryPaths", b.CRDDirectoryPaths)
	if err != nil {
		return nil, err
	}
	files, err := readFiles("Files", b.Files)
	if err != nil {
		return nil, err
	}
	var typed []client.Object
	for _, definition := range b.CRDs {
		typed = append(typed, definition)
	}
	objects, err := toUnstructured(scheme, append(typed, b.Objects...))
	if err != nil {
		return nil, err
	}
	c := &content{}
	for n, object := range slices.Concat(definitions, files, objects) {
		switch {
		case object.GetKind() == "CustomResourceDefinition":
			definition := &crds.CRD{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, definition); err != nil {
				return nil, fmt.Errorf("CRD %s: %w", object.GetName(), err)
			}
			c.crds = append(slices.DeleteFunc(c.crds, func(other *crds.CRD) bool { return other.Name == definition.Name }), definition)
		case n >= len(definitions):
			c.extra = append(c.extra, object)
		}
	}
	return c, nil
}

// addOpenShift adds the CRDs and objects that the given ones do not replace.
func (b blueprint) addOpenShift(ctx context.Context, scheme *runtime.Scheme, c *content) error {
	definitions, err := b.openShiftCRDs(ctx)
	if err != nil {
		return err
	}
	for name, definition := range definitions {
		if !c.defines(name) {
			c.crds = append(c.crds, definition)
		}
	}
	c.builtIn, err = toUnstructured(scheme, b.openShiftObjects())
	c.builtIn = slices.DeleteFunc(c.builtIn, func(object *unstructured.Unstructured) bool {
		return slices.ContainsFunc(c.extra, func(given *unstructured.Unstructured) bool { return identify(given) == identify(object) })
	})
	return err
}

func (c *content) defines(crd string) bool {
	return slices.ContainsFunc(c.crds, func(definition *crds.CRD) bool { return definition.Name == crd })
}

func (b blueprint) openShiftCRDs(ctx context.Context) (_ map[string]*crds.CRD, err error) {
	module := crds.Module{Folder: b.OpenShiftAPI, Profile: "SelfManagedHA", FeatureSet: cmp.Or(string(b.FeatureSet), "Default")}
	if b.Topology == configv1.ExternalTopologyMode {
		module.Profile = "Hypershift"
	}
	if module.Folder == "" {
		if module.Folder, err = crds.Locate(ctx); err != nil {
			return nil, err
		}
	}
	names := append([]string{
		"clusteroperators.config.openshift.io", "clusterversions.config.openshift.io", "featuregates.config.openshift.io",
		"infrastructures.config.openshift.io", "networks.config.openshift.io", "proxies.config.openshift.io",
		"consoleplugins.console.openshift.io", "egressrouters.network.operator.openshift.io",
		"consoles.operator.openshift.io", "ingresscontrollers.operator.openshift.io", "networks.operator.openshift.io",
	}, b.OpenShiftCRDs...)
	if !b.guest {
		names = append(names, "machineconfigs.machineconfiguration.openshift.io", "machineconfigpools.machineconfiguration.openshift.io")
	}
	definitions := map[string]*crds.CRD{}
	for _, definition := range []*crds.CRD{
		crds.Schemaless("network.operator.openshift.io", "v1", "OperatorPKI"),
		crds.Schemaless("monitoring.coreos.com", "v1", "ServiceMonitor"),
		crds.Schemaless("monitoring.coreos.com", "v1", "PrometheusRule"),
	} {
		definitions[definition.Name] = definition
	}
	for _, definition := range b.standIns {
		definitions[definition.Name] = definition
	}
	for _, name := range names {
		if definitions[name], err = module.Read(name); err != nil {
			return nil, err
		}
	}
	return definitions, nil
}
