package envtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/crds"
)

// Management is a HyperShift management cluster. Besides what every cluster has, it
// serves HostedControlPlanes and the monitoring.rhobs group. Stopping it stops its guests.
type Management struct {
	*Cluster

	mu     sync.Mutex
	guests map[string]*Guest // a nil entry is starting; the map is nil once stopped
	// realGuests counts those that ever had real nodes.
	realGuests atomic.Int32
}

// Guest is a hosted cluster, with an API server of its own.
type Guest struct {
	*Cluster
	// Name and Namespace are those of its HostedControlPlane in the management cluster.
	Name, Namespace string
}

// StartManagement starts a management cluster that has no guests yet. Its HostedControlPlanes
// have no schema, unless [Options.Files] or [Options.Objects] have HyperShift's CRD.
func StartManagement(ctx context.Context, options Options) (*Management, error) {
	standIns := []*crds.CRD{
		crds.Schemaless("hypershift.openshift.io", "v1beta1", "HostedControlPlane"),
		crds.Schemaless("monitoring.rhobs", "v1", "ServiceMonitor"),
		crds.Schemaless("monitoring.rhobs", "v1", "PrometheusRule"),
	}
	if *options.withDefaults().UseExistingCluster {
		return nil, fmt.Errorf("%w: UseExistingCluster or $USE_EXISTING_CLUSTER is set, but a management cluster has servers of its own", ErrInvalidOptions)
	}
	cluster, err := start(ctx, blueprint{Options: options, name: "management", standIns: standIns})
	if err != nil {
		return nil, err
	}
	m := &Management{Cluster: cluster, guests: map[string]*Guest{}}
	cluster.stop = sync.OnceValue(func() error { return errors.Join(m.stopGuests(), cluster.shutDown()) })
	return m, nil
}

// StartGuest starts a hosted cluster: External topology, three workers unless options
// say otherwise, and no machine config APIs. Several guests may be started at once.
//
// The management cluster gets the namespace clusters-NAME. In it are the guest's
// CA, as ConfigMaps root-ca (key ca.crt) and openshift-service-ca.crt (service-ca.crt);
// Secret service-network-admin-kubeconfig (kubeconfig); and last a SingleReplica
// HostedControlPlane, with an issuer and an endpoint. They stay when the guest is stopped.
//
// With [Options.RealNodes], which the management cluster must have too, the API server runs on the
// management cluster's first node. Pods there reach it through the Service kube-apiserver, which
// that kubeconfig then names, and the CA is in the Secret root-ca as well.
func (m *Management) StartGuest(ctx context.Context, name string, options Options) (*Guest, error) {
	guest := &Guest{Name: name, Namespace: "clusters-" + name}
	if problems := validation.IsDNS1123Label(guest.Namespace); len(problems) > 0 {
		return nil, fmt.Errorf("%w: guest %q would have namespace %s: %s", ErrInvalidOptions, name, guest.Namespace, strings.Join(problems, "; "))
	}
	if options.Topology != "" && options.Topology != configv1.ExternalTopologyMode {
		return nil, fmt.Errorf("%w: Topology is %s, but a guest's is External", ErrInvalidOptions, options.Topology)
	}
	options.Topology, options.UseExistingCluster = configv1.ExternalTopologyMode, new(false)
	b := blueprint{Options: options.withDefaults(), name: name, guest: true}
	if options.RealNodes != nil {
		if b.management = m.nodes; m.nodes == nil {
			return nil, fmt.Errorf("%w: a guest with RealNodes needs a management cluster with RealNodes, to run its API server", ErrInvalidOptions)
		}
		b.number = int(m.realGuests.Add(1))
	}
	if err := m.register(name, nil); err != nil {
		return nil, err
	}
	var err error
	if guest.Cluster, err = start(ctx, b); err != nil {
		m.forget(name)
		return nil, err
	}
	guest.stop = sync.OnceValue(func() error { defer m.forget(name); return guest.shutDown() })
	if err = m.register(name, guest); err == nil {
		err = m.host(ctx, guest, b)
	}
	if err != nil {
		return nil, errors.Join(err, guest.Stop())
	}
	return guest, nil
}

// HostedControlPlane returns an object that names the guest's HostedControlPlane, to get or patch with the management cluster's client.
func (g *Guest) HostedControlPlane() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("hypershift.openshift.io/v1beta1")
	object.SetKind("HostedControlPlane")
	object.SetNamespace(g.Namespace)
	object.SetName(g.Name)
	return object
}

func (m *Management) host(ctx context.Context, guest *Guest, b blueprint) (err error) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: guest.Namespace, Name: name} }
	controlPlane := guest.HostedControlPlane()
	controlPlane.Object["spec"] = hostedControlPlaneSpec(b)
	controlPlane.Object["status"] = map[string]any{"controlPlaneEndpoint": map[string]any{"host": "api." + guest.Name + ".example.invalid", "port": int64(443)}}
	ca := string(guest.Config.CAData)
	objects := []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: guest.Namespace}},
		&corev1.ConfigMap{ObjectMeta: named("root-ca"), Data: map[string]string{"ca.crt": ca}},
	}
	if m.simulator == nil || !m.simulator.ServiceCA { // which publishes its own
		objects = append(objects, &corev1.ConfigMap{ObjectMeta: named("openshift-service-ca.crt"), Data: map[string]string{"service-ca.crt": ca}})
	}
	kubeconfig := guest.Kubeconfig()
	if guest.nodes != nil {
		if kubeconfig, err = guest.servers.KubeconfigFor("https://"+guestAPIService+":6443", "admin", "system:masters"); err != nil {
			return err
		}
		objects = append(objects, &corev1.Secret{ObjectMeta: named("root-ca"), Data: map[string][]byte{"ca.crt": guest.Config.CAData}})
		objects = append(objects, podsNeed(named(guestAPIService), guest.nodes.apiAddress())...)
	}
	objects = append(objects, &corev1.Secret{ObjectMeta: named("service-network-admin-kubeconfig"), Data: map[string][]byte{"kubeconfig": kubeconfig}}, controlPlane)
	converted, err := toUnstructured(m.Client.Scheme(), objects)
	if err != nil {
		return err
	}
	return m.createInOrder(ctx, converted)
}

// guestAPIService is how the pods of a control plane's namespace reach its API server.
const guestAPIService = "kube-apiserver"

// podsNeed returns that Service, and HyperShift's priority classes.
func podsNeed(service metav1.ObjectMeta, server netip.AddrPort) []client.Object {
	endpoints := &discoveryv1.EndpointSlice{
		ObjectMeta: service, AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{server.Addr().String()}}},
		Ports:     []discoveryv1.EndpointPort{{Port: new(int32(server.Port()))}},
	}
	if endpoints.Labels = map[string]string{discoveryv1.LabelServiceName: service.Name}; server.Addr().Is6() {
		endpoints.AddressType = discoveryv1.AddressTypeIPv6
	}
	return []client.Object{
		endpoints, &corev1.Service{ObjectMeta: service, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 6443}}}},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "hypershift-control-plane"}, Value: 100_000_000},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "hypershift-api-critical"}, Value: 100_001_000},
	}
}

// hostedControlPlaneSpec is untyped, since HyperShift's module is too heavy a dependency.
func hostedControlPlaneSpec(b blueprint) map[string]any {
	var pods, services []any
	for _, entry := range b.Network.ClusterNetwork {
		pods = append(pods, map[string]any{"cidr": entry.CIDR, "hostPrefix": int64(entry.HostPrefix)})
	}
	for _, cidr := range b.Network.ServiceNetwork {
		services = append(services, map[string]any{"cidr": cidr})
	}
	var published []any
	for _, service := range []string{"APIServer", "OAuthServer", "Konnectivity", "Ignition"} {
		published = append(published, map[string]any{"service": service, "servicePublishingStrategy": map[string]any{"type": "Route"}})
	}
	return map[string]any{
		"clusterID":                    b.clusterID(),
		"infraID":                      b.infrastructureName(),
		"releaseImage":                 releaseImage(b.Versions[0]),
		"controllerAvailabilityPolicy": string(configv1.SingleReplicaTopologyMode),
		"platform":                     map[string]any{"type": string(b.Platform)},
		"networking":                   map[string]any{"networkType": b.Network.NetworkType, "clusterNetwork": pods, "serviceNetwork": services},
		"issuerURL":                    "https://issuer.example.invalid/" + b.name,
		// HyperShift's own CRD requires the rest.
		"services":   published,
		"dns":        map[string]any{"baseDomain": "example.invalid"},
		"etcd":       map[string]any{"managementType": "Managed", "managed": map[string]any{"storage": map[string]any{"type": "PersistentVolume"}}},
		"pullSecret": map[string]any{"name": "pull-secret"},
		"sshKey":     map[string]any{},
	}
}

// register claims a name with a nil guest, and later fills the claim.
func (m *Management) register(name string, guest *Guest) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.guests == nil {
		return errors.New("the management cluster has been stopped")
	}
	if _, taken := m.guests[name]; taken && guest == nil {
		return fmt.Errorf("%w: guest %q is running already", ErrInvalidOptions, name)
	}
	m.guests[name] = guest
	return nil
}

func (m *Management) forget(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.guests, name)
}

func (m *Management) stopGuests() (err error) {
	m.mu.Lock()
	guests := slices.Collect(maps.Values(m.guests))
	m.guests = nil
	m.mu.Unlock()
	for _, guest := range guests {
		if guest != nil {
			err = errors.Join(err, guest.Stop())
		}
	}
	return err
}
