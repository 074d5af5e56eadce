package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
)

// withNetwork calls use with a cluster in which netop runs, and has finished its install.
func withNetwork(ctx context.Context, options envtest.Options, use func(context.Context, *envtest.Cluster) error) (err error) {
	cluster, err := envtest.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	installed := &configv1.ClusterVersion{}
	if err := cluster.Client.Get(ctx, client.ObjectKey{Name: "version"}, installed); err != nil {
		return err
	}
	version := installed.Status.Desired.Version
	release := envtest.Release(version)
	if err := cluster.Client.Create(ctx, operatorDeployment(release)); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	operator, err := netop.New(netop.Options{Config: cluster.Config, Release: release})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	var ended error
	running.Go(func() { ended = operator.Start(ctx); stop() })
	if err = awaitNetwork(ctx, cluster, operator, version); err == nil {
		err = use(ctx, cluster)
	}
	stop()
	running.Wait()
	return errors.Join(err, ended)
}

// awaitNetwork gives up once the operator is Degraded, since nobody has the kubeconfig yet to mend the cause.
func awaitNetwork(ctx context.Context, cluster *envtest.Cluster, operator *netop.Operator, version string) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go wait.Until(func() {
		if degraded := operator.StatusManager().Condition("Degraded"); degraded.Status == operv1.ConditionTrue {
			giveUp(fmt.Errorf("it is Degraded, %s: %s", degraded.Reason, degraded.Message))
		}
	}, 100*time.Millisecond, ctx.Done())
	return cluster.AwaitOperator(ctx, "network", version)
}
