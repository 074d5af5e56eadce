package observe_test

import (
	"context"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/envtest"
	"example.com/netop/observe"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// An operator of an old release learns its cloud provider's flags, and gets a copy of the file that they name.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cluster := must(envtest.Start(ctx, envtest.Options{Versions: []string{"4.15.0"}, Platform: "AWS", Objects: []client.Object{&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-config-managed", Name: "kube-cloud-config"},
		Data:       map[string]string{"cloud.conf": "[Global]"},
	}}}))
	defer func() { check(cluster.Stop()) }()
	mgr := must(manager.New(cluster.Config, manager.Options{Metrics: metrics.Options{BindAddress: "0"}}))

	operator := &operv1.Console{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	target := observe.Target{Config: mgr.GetConfig(), Operator: operator}
	syncer := must(observe.NewSyncer(observe.SyncerOptions{Target: target, Namespaces: []string{"openshift-config", "openshift-config-managed", "default"}}))
	cloud := must(observe.CloudProvider(observe.CloudProviderOptions{
		Namespace: "default", NamePath: []string{"cloud-provider"}, ConfigPath: []string{"cloud-config"}, FeatureGates: observe.ReleaseGates("4.15.0"),
	}))
	check(mgr.Add(syncer))
	check(mgr.Add(must(observe.New(observe.Options{
		Target: target, Sync: syncer, Events: mgr.GetEventRecorder("example"), Observers: []observe.Observer{observe.WithPrefix(cloud, "arguments")},
	}))))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()

	var copied corev1.ConfigMap
	check(wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(operator), operator)
		return operator.Spec.ObservedConfig.Raw != nil && cluster.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "cloud-config"}, &copied) == nil, err
	}))
	fmt.Println(string(operator.Spec.ObservedConfig.Raw))
	fmt.Println(copied.Data)
	cancel()
	check(<-stopped)
	// Output:
	// {"arguments":{"cloud-config":["/etc/kubernetes/static-pod-resources/configmaps/cloud-config/cloud.conf"],"cloud-provider":["external"]}}
	// map[cloud.conf:[Global]]
}
