package catalog_test

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/envtest"
	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

// A manager runs the controller on a real API server. No Pod runs there, so a local gRPC server stands in for the catalog's.
func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	crd, err := v1alpha1.CRD()
	check(err)
	cluster, err := envtest.Start(ctx, envtest.Options{Objects: []client.Object{crd}, AddToScheme: v1alpha1.AddToScheme})
	check(err)
	defer func() { check(cluster.Stop()) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	registry := grpc.NewServer()
	go func() { _ = registry.Serve(listener) }()
	defer registry.Stop()

	log.SetLogger(logr.Discard()) // the manager's
	mgr, err := manager.New(cluster.Config, manager.Options{Metrics: metrics.Options{BindAddress: "0"}})
	check(err)
	controller, err := catalog.New(catalog.Options{
		Config: mgr.GetConfig(),
		Dialer: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", listener.Addr().String())
		},
	})
	check(err)
	check(mgr.Add(controller))
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	defer func() { stop(); check(<-done) }()

	source := &v1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "network-addons"},
		Spec:       v1alpha1.Spec{SourceType: v1alpha1.SourceTypeGRPC, Image: "example.invalid/network-addons:4.22"},
	}
	check(cluster.Client.Create(ctx, source))
	check(wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(source), source)
		return source.Status.ConnectionState != nil && source.Status.ConnectionState.LastObservedState == "READY", err
	}))
	healthy, err := controller.Check(ctx, client.ObjectKeyFromObject(source))
	check(err)
	fmt.Println(source.Status.ConnectionState.Address, "healthy:", healthy)
	// Output: network-addons.default.svc:50051 healthy: true
}

func ExamplePod() {
	pod, err := catalog.Pod(&v1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "network-addons"},
		Spec:       v1alpha1.Spec{SourceType: v1alpha1.SourceTypeGRPC, Image: "example.invalid/network-addons:4.22"},
	}, catalog.PodInput{})
	if err != nil {
		panic(err)
	}
	fmt.Println(pod.GenerateName, pod.Spec.Containers[0].ImagePullPolicy, *pod.Spec.SecurityContext.RunAsUser)
	// Output: network-addons- Always 1001
}
