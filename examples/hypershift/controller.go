package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/render"
)

const (
	// ownNamespace holds the process's ServiceAccount and Leases.
	ownNamespace     = "netop"
	kubeconfigSecret = "service-network-admin-kubeconfig"
	// apiService is the guest's API server in the control plane's namespace.
	apiService = "kube-apiserver"
)

// controller keeps the fleet's members equal to the HostedControlPlanes.
type controller struct {
	config     *rest.Config
	cache      client.Reader
	fleet      *fleet.Fleet
	management *netop.Management
	// release looks up the operands' images in a release image.
	release func(image string) (render.Release, error)
}

// newManager returns a manager that runs the network of every hosted cluster.
// It needs the rights in rbac.yaml. Run as many replicas as you like.
func newManager(config *rest.Config, release func(image string) (render.Release, error)) (manager.Manager, *fleet.Fleet, error) {
	mgr, err := manager.New(config, manager.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, // set an address to serve the fleet's metrics
		Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}: {Field: fields.OneTermEqualSelector("metadata.name", kubeconfigSecret)},
		}},
	})
	if err != nil {
		return nil, nil, err
	}
	c := &controller{config: config, cache: mgr.GetCache(), release: release}
	if c.management, err = netop.NewManagement(config); err != nil {
		return nil, nil, err
	}
	c.fleet, err = fleet.New(fleet.Options{
		Leases:  &fleet.Leases{Config: config, Namespace: ownNamespace, MaxClusters: 250},
		Logger:  mgr.GetLogger(),
		Metrics: metrics.Registry,
	})
	if err != nil {
		return nil, nil, err
	}
	if err := mgr.Add(c.fleet); err != nil {
		return nil, nil, err
	}
	return mgr, c.fleet, builder.ControllerManagedBy(mgr).
		WithOptions(ctrlcontroller.Options{NeedLeaderElection: new(false)}). // each replica must know every cluster
		For(hostedControlPlane()).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(c.controlPlanesBeside)).
		Complete(c)
}

// hostedControlPlane stands in for HyperShift's own type.
func hostedControlPlane() *unstructured.Unstructured {
	plane := &unstructured.Unstructured{}
	plane.SetAPIVersion("hypershift.openshift.io/v1beta1")
	plane.SetKind("HostedControlPlane")
	return plane
}

func (c *controller) controlPlanesBeside(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	planes := &unstructured.UnstructuredList{}
	planes.SetGroupVersionKind(hostedControlPlane().GroupVersionKind())
	_ = c.cache.List(ctx, planes, client.InNamespace(secret.GetNamespace())) // a cache fails only at shutdown
	for _, plane := range planes.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&plane)})
	}
	return requests
}

// Reconcile adds, replaces or removes one cluster. The fleet does the rest.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	plane := hostedControlPlane()
	err := c.cache.Get(ctx, request.NamespacedName, plane)
	if apierrors.IsNotFound(err) || err == nil && plane.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, c.fleet.Remove(ctx, request.String())
	} else if err != nil {
		return reconcile.Result{}, err
	}

	var secret corev1.Secret
	if err := c.cache.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: kubeconfigSecret}, &secret); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err) // its creation brings us back
	}
	kubeconfig := secret.Data["kubeconfig"]
	guest, inNamespace, err := c.guestConfig(kubeconfig, request.Namespace)
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("key kubeconfig of Secret %s: %w", client.ObjectKeyFromObject(&secret), err)
	}
	values, err := valuesOf(plane)
	if err != nil || values.Status.ControlPlaneEndpoint.Host == "" {
		return reconcile.Result{}, err // HyperShift's next status brings us back
	}
	release, err := c.release(values.Spec.ReleaseImage)
	if err != nil {
		return reconcile.Result{}, err
	}

	// The revision covers all that the options are made from. The operator follows the rest of the spec itself.
	revision, err := json.Marshal([]any{values, sha256.Sum256(kubeconfig)})
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, c.fleet.Set(request.String(), string(revision), netop.Options{
		Config:           guest,
		Release:          release,
		APIServer:        values.nodesEndpoint(request.Name),
		ProxyInternalAPI: !values.isPrivate(),
		Hosted: &netop.Hosted{
			Shared:    c.management,
			Namespace: request.Namespace,
			Name:      request.Name,
			APIServer: inNamespace,
			Settings:  render.HostedSettings{CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: values.Spec.IssuerURL},
		},
	})
}

// guestConfig takes a kubeconfig for pods in the control plane's namespace. It
// returns one that works from ours, and the address that those pods use.
func (c *controller) guestConfig(kubeconfig []byte, namespace string) (*rest.Config, render.Endpoint, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, render.Endpoint{}, err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return nil, render.Endpoint{}, err
	}
	inNamespace := render.Endpoint{Host: server.Hostname(), Port: cmp.Or(server.Port(), "443")}
	if inNamespace.Host == apiService {
		config.Host = "https://" + net.JoinHostPort(apiService+"."+namespace+".svc", inNamespace.Port)
		config.ServerName = cmp.Or(config.ServerName, apiService)
		config.Dial = c.config.Dial // it is in the management cluster's network
	}
	return config, inNamespace, nil
}
