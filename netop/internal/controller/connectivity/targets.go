package connectivity

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

const (
	targetService = "network-check-target"
	apiServerPort = 6443
)

// target is an address to dial.
type target struct {
	name    string
	node    string // if set, it completes the name
	address string
	// unready is a pod that its Service has dropped, or not taken in yet.
	unready bool
}

// finder collects targets. One that does not exist is left out; a failed read
// is an error, since it must not pass for a reason to delete checks.
type finder struct {
	reader  client.Reader
	targets []target
	errs    []error
}

func findTargets(ctx context.Context, env *control.Env) ([]target, error) {
	f := finder{reader: env.Guest}
	f.add(targetService+"-service-cluster", targetService, "80")
	f.endpoints(ctx, targetService, names.DiagnosticsNamespace, targetService)
	f.defaultService(ctx)
	f.loadBalancers(ctx)
	if !env.Hosted {
		f.apiServer(ctx, "kubernetes-apiserver", "openshift-kube-apiserver", "apiserver")
		f.apiServer(ctx, "openshift-apiserver", "openshift-apiserver", "api")
	}
	return f.targets, errors.Join(f.errs...)
}

func find[T any, P kube.Pointer[T]](ctx context.Context, f *finder, namespace, name string) P {
	object, err := kube.Find[T, P](ctx, f.reader, namespace, name)
	f.errs = append(f.errs, err)
	return object
}

func (f *finder) add(name, host, port string) {
	if host != "" && host != corev1.ClusterIPNone {
		f.targets = append(f.targets, target{name: name, address: net.JoinHostPort(host, port)})
	}
}

func (f *finder) defaultService(ctx context.Context) {
	if service := find[corev1.Service](ctx, f, corev1.NamespaceDefault, "kubernetes"); service != nil {
		for i, address := range service.Spec.ClusterIPs {
			f.add("kubernetes-default-service-cluster-"+strconv.Itoa(i), address, "443")
		}
	}
}

func (f *finder) loadBalancers(ctx context.Context) {
	infrastructure := find[configv1.Infrastructure](ctx, f, "", names.Singleton)
	if infrastructure == nil {
		return
	}
	for side, text := range map[string]string{"external": infrastructure.Status.APIServerURL, "internal": infrastructure.Status.APIServerInternalURL} {
		if api, err := url.Parse(text); err == nil {
			f.add("load-balancer-api-"+side, api.Hostname(), cmp.Or(api.Port(), "443"))
		}
	}
}

func (f *finder) apiServer(ctx context.Context, prefix, namespace, name string) {
	if service := find[corev1.Service](ctx, f, namespace, name); service != nil {
		port := 443
		if i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.TargetPort.IntValue() == apiServerPort }); i >= 0 {
			port = int(service.Spec.Ports[i].Port)
		}
		f.add(prefix+"-service-cluster", service.Spec.ClusterIP, strconv.Itoa(port))
	}
	f.endpoints(ctx, prefix+"-endpoint", namespace, name)
}

//nolint:staticcheck // unlike its slices, Endpoints has just the primary IP family, which is all that a check's name has room for
func (f *finder) endpoints(ctx context.Context, prefix, namespace, name string) {
	endpoints := find[corev1.Endpoints](ctx, f, namespace, name)
	if endpoints == nil {
		return
	}
	for _, subset := range endpoints.Subsets {
		preferred := max(0, slices.IndexFunc(subset.Ports, func(p corev1.EndpointPort) bool { return p.Port == apiServerPort }))
		for i, pod := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
			if pod.NodeName != nil && *pod.NodeName != "" && len(subset.Ports) > 0 {
				address := net.JoinHostPort(pod.IP, strconv.Itoa(int(subset.Ports[preferred].Port)))
				f.targets = append(f.targets, target{name: prefix, node: *pod.NodeName, address: address, unready: i >= len(subset.Addresses)})
			}
		}
	}
}
