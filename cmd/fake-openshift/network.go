package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/render"
)

const installLimit = 5 * time.Minute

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
	operator, err := netop.New(netop.Options{Config: cluster.Config, Release: madeUpRelease(installed.Status.Desired.Version)})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	var ended error
	running.Go(func() { ended = operator.Start(ctx); stop() })
	if err = awaitNetwork(ctx, cluster.Client); err == nil {
		err = use(ctx, cluster)
	}
	stop()
	running.Wait()
	return errors.Join(err, ended)
}

// madeUpRelease names every image after its field, since no pod runs.
func madeUpRelease(version string) render.Release {
	release := render.Release{Version: version, Image: "example.invalid/release:" + version}
	for field, image := range reflect.ValueOf(&release.Images).Elem().Fields() {
		image.SetString("example.invalid/" + strings.ToLower(field.Name) + ":" + version)
	}
	return release
}

func awaitNetwork(ctx context.Context, c client.Client) error {
	network := &configv1.ClusterOperator{}
	is := func(kind configv1.ClusterStatusConditionType, status configv1.ConditionStatus) bool {
		return slices.ContainsFunc(network.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == kind && c.Status == status })
	}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, installLimit, true, func(ctx context.Context) (bool, error) {
		if err := c.Get(ctx, client.ObjectKey{Name: "network"}, network); err != nil {
			return false, client.IgnoreNotFound(err)
		}
		if is(configv1.OperatorDegraded, configv1.ConditionTrue) {
			return false, errors.New("it is Degraded")
		}
		return is(configv1.OperatorAvailable, configv1.ConditionTrue) && is(configv1.OperatorProgressing, configv1.ConditionFalse), nil
	})
	if err == nil {
		return nil
	}
	for _, c := range network.Status.Conditions {
		err = fmt.Errorf("%w\n  %s=%s %s %s", err, c.Type, c.Status, c.Reason, c.Message)
	}
	return fmt.Errorf("installing the network: %w", err)
}
