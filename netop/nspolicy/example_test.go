package nspolicy_test

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/envtest"
	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/v1alpha1"
)

// A manager runs the controller on a real API server. One namespace is isolated, and then opened to another.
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

	log.SetLogger(logr.Discard()) // the manager's
	mgr, err := manager.New(cluster.Config, manager.Options{Metrics: metrics.Options{BindAddress: "0"}})
	check(err)
	controller, err := nspolicy.New(nspolicy.Options{Config: mgr.GetConfig(), AllowedIngressNamespaces: []string{"openshift-monitoring"}})
	check(err)
	check(mgr.Add(controller))
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	defer func() { stop(); check(<-done) }()

	check(cluster.Client.Create(ctx, &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: "shop", Annotations: map[string]string{nspolicy.IsolateAnnotation: "enabled"}},
	}))
	check(cluster.Client.Create(ctx, &v1alpha1.NamespaceNetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "billing"},
		Spec:       v1alpha1.Spec{Ingress: []v1alpha1.IngressRule{{From: []v1alpha1.Peer{{Namespace: &v1alpha1.NamespacePeer{Name: "billing"}}}}}},
	}))

	var written networkingv1.NetworkPolicyList
	check(wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := cluster.Client.List(ctx, &written, client.InNamespace("shop"))
		return len(written.Items) == 2, err
	}))
	for _, policy := range written.Items {
		for _, peer := range policy.Spec.Ingress[0].From {
			fmt.Println(policy.Name, "lets in", peer.NamespaceSelector.MatchLabels[corev1.LabelMetadataName])
		}
	}
	// Output:
	// nsnp-billing lets in billing
	// nsnp-network-isolate lets in shop
	// nsnp-network-isolate lets in openshift-monitoring
}
