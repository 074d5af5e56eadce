package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

// Require returns a cluster-wide singleton, or a [*control.Waiting] that names it or its API.
func Require[T any, P kube.Pointer[T]](ctx context.Context, c client.Client, opts ...client.GetOption) (P, error) {
	object := P(new(T))
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return nil, err
	}
	switch err := c.Get(ctx, client.ObjectKey{Name: marks.Singleton}, object, opts...); {
	case meta.IsNoMatchError(err):
		return nil, &control.Waiting{For: "the API " + kind.GroupKind().String()}
	case kube.IsMissing(err):
		return nil, &control.Waiting{For: kind.GroupKind().String() + "/" + marks.Singleton}
	case err != nil:
		return nil, fmt.Errorf("reading %s/%s: %w", kind.GroupKind(), marks.Singleton, err)
	}
	return object, nil
}

// Environment reads only what Network.config is validated against.
func Environment(ctx context.Context, env *control.Env) (config.Environment, error) {
	infrastructure, infrastructureErr := Require[configv1.Infrastructure](ctx, env.Guest)
	gates, gatesErr := env.FeatureGates(ctx)
	if err := errors.Join(infrastructureErr, gatesErr); err != nil {
		return config.Environment{}, err
	}
	return config.Environment{Platform: platform(infrastructure).Type, Hosted: env.Hosted, FeatureGates: gates, Plugin: env.PluginRules}, nil
}

func platform(infrastructure *configv1.Infrastructure) configv1.PlatformStatus {
	if status := infrastructure.Status.PlatformStatus; status != nil {
		return *status
	}
	return configv1.PlatformStatus{Type: infrastructure.Status.Platform} //nolint:staticcheck // all that an old cluster has
}

// basics reads the facts that depend on no spec.
func (r *Reader) basics(ctx context.Context) (render.Input, error) {
	infrastructure, infrastructureErr := Require[configv1.Infrastructure](ctx, r.Guest)
	proxy, proxyErr := Require[configv1.Proxy](ctx, r.Guest)
	gates, gatesErr := r.FeatureGates(ctx)
	if err := errors.Join(infrastructureErr, proxyErr, gatesErr); err != nil {
		return render.Input{}, err
	}
	if name := infrastructure.Status.InfrastructureName; r.Hosted && !marks.IsHostedStatusValue(name) {
		return render.Input{}, &control.Waiting{For: fmt.Sprintf("Infrastructure/cluster to have a status.infrastructureName "+
			"that is a label value other than %s; it is %.80q", marks.Standalone, name)}
	}
	apiServer, err := r.apiServer(infrastructure)
	if err != nil {
		return render.Input{}, err
	}
	in := render.Input{
		Release: r.Release,
		Cluster: render.Cluster{
			Name:                   infrastructure.Status.InfrastructureName,
			Platform:               platform(infrastructure),
			ControlPlaneTopology:   infrastructure.Status.ControlPlaneTopology,
			InfrastructureTopology: infrastructure.Status.InfrastructureTopology,
			APIServer:              apiServer,
			Proxy:                  proxy.Status,
			FeatureGates:           gates,
		},
	}
	in.Hosted, err = r.hosted(ctx)
	return in, err
}

// apiServer is how pods on the nodes reach the API. The operator's own address
// is no default: it may be a Service or a tunnel, which nodes without a network cannot use.
func (r *Reader) apiServer(infrastructure *configv1.Infrastructure) (render.Endpoint, error) {
	if r.APIServer.Host != "" {
		return r.APIServer, nil
	}
	internal, err := url.Parse(infrastructure.Status.APIServerInternalURL)
	if err != nil || internal.Scheme != "https" || internal.Hostname() == "" {
		return render.Endpoint{}, &control.Waiting{For: fmt.Sprintf("Infrastructure/cluster to have its status, with an https URL in status.apiServerInternalURI, "+
			"as Options.APIServer is unset; it is %.80q", infrastructure.Status.APIServerInternalURL)}
	}
	return render.Endpoint{Host: internal.Hostname(), Port: cmp.Or(internal.Port(), "443")}, nil
}

func (r *Reader) console(ctx context.Context, in *render.Input) error {
	crd := kube.Metadata(kube.CRDKind(), "", "consoleplugins.console.openshift.io")
	err := r.Guest.Get(ctx, client.ObjectKeyFromObject(crd), crd)
	in.Cluster.NoConsole = kube.IsMissing(err)
	return kube.IgnoreMissing(err)
}

func (r *Reader) systemNamespaces(ctx context.Context, in *render.Input) error {
	if !build.MultusEnabled(&in.Spec) {
		return nil
	}
	list := kube.MetadataList(corev1.SchemeGroupVersion.WithKind("Namespace"))
	if err := r.Guest.List(ctx, list, client.MatchingLabels{"openshift.io/cluster-monitoring": "true"}); err != nil {
		return fmt.Errorf("listing OpenShift's namespaces: %w", err)
	}
	for _, namespace := range list.Items {
		if namespace.Annotations["workload.openshift.io/allowed"] == "management" {
			in.Cluster.SystemNamespaces = append(in.Cluster.SystemNamespaces, namespace.Name)
		}
	}
	return nil
}

func (r *Reader) controlPlaneNodes(ctx context.Context, in *render.Input) error {
	if r.Hosted {
		return nil
	}
	data, err := configMapData(ctx, r.Guest, metav1.NamespaceSystem, "cluster-config-v1")
	if err != nil {
		return err
	}
	if data["install-config"] == "" {
		return &control.Waiting{For: "ConfigMap kube-system/cluster-config-v1 to have the key install-config"}
	}
	var installConfig struct {
		ControlPlane struct {
			Replicas string `yaml:"replicas"`
		} `yaml:"controlPlane"`
	}
	if err := yaml.Unmarshal([]byte(data["install-config"]), &installConfig); err != nil {
		return fmt.Errorf("key install-config of ConfigMap kube-system/cluster-config-v1: %w", err)
	}
	replicas, _ := strconv.Atoi(installConfig.ControlPlane.Replicas)
	in.Cluster.ControlPlaneNodes = max(0, replicas)
	return nil
}

func (r *Reader) cloudConfig(ctx context.Context, in *render.Input) (err error) {
	if platform := in.Cluster.Platform.Type; in.Plugin.CloudEgressIPs && (platform == configv1.AWSPlatformType || platform == configv1.OpenStackPlatformType) {
		in.Cluster.CloudConfig, err = configMapData(ctx, r.Guest, marks.ManagedConfigNamespace, "kube-cloud-config")
	}
	return err
}

// configMapData is nil if there is no such ConfigMap.
func configMapData(ctx context.Context, reader client.Reader, namespace, name string) (map[string]string, error) {
	configMap, err := kube.Find[corev1.ConfigMap](ctx, reader, namespace, name)
	if configMap == nil {
		return nil, err
	}
	return configMap.Data, nil
}
