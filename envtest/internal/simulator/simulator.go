// Package simulator plays the controllers and nodes that a bare API server lacks.
//
// Watches only say which object to look at. Each look reads from the API
// server, so that a test's own call and a background one cannot disagree.
package simulator

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/pki"
	"example.com/internal/retry"
)

const workers = 3

// Options say what to simulate.
type Options struct {
	Client client.WithWatch
	// Resources lists the kinds that can be listed and deleted.
	Resources func() ([]Resource, error)
	HostMTU   int
	// Pools is set where the machine config APIs exist.
	Pools     bool
	ServiceCA bool
	// PoolsFollowNetwork makes Network.config part of what the pools roll out.
	PoolsFollowNetwork bool
	// KubeletsOnly leaves workloads and namespaces to a real controller manager.
	KubeletsOnly bool
	// RealNodes leaves the pods to real kubelets as well.
	RealNodes bool
}

// Resource is a kind that the API server stores.
type Resource struct {
	schema.GroupVersionKind
	Namespaced bool
}

// Key names an object. The kinds that are simulated have distinct names.
type Key struct{ Kind, Namespace, Name string }

func (k Key) object() client.ObjectKey { return client.ObjectKey{Namespace: k.Namespace, Name: k.Name} }

// Simulator is a running simulation.
type Simulator struct {
	Options
	handlers  map[string]func(context.Context, Key) error
	queue     workqueue.TypedRateLimitingInterface[Key]
	serviceCA *pki.Pair
	cancel    context.CancelFunc
	running   sync.WaitGroup

	// mu is held for the whole of a look at something that rolls out.
	mu       sync.Mutex
	rollouts map[Key]*rollout
}

// Start starts a simulation, which runs until Stop. The memory is empty, unless the cluster is a copy of another.
func Start(ctx context.Context, options Options, memory Memory) (_ *Simulator, err error) {
	s := &Simulator{Options: options, serviceCA: memory.serviceCA, rollouts: memory.rollouts}
	if s.rollouts == nil {
		s.rollouts = map[Key]*rollout{}
		if s.serviceCA, err = pki.NewCA("openshift-service-serving-signer"); err != nil {
			return nil, err
		}
	}
	s.handlers = map[string]func(context.Context, Key) error{
		DaemonSet: s.exclusive(s.rollOutDaemonSet), Deployment: s.exclusive(s.rollOutDeployment), StatefulSet: s.exclusive(s.rollOutStatefulSet),
		Pool: s.exclusive(s.rollOutPool), Job: s.exclusive(s.runJob), pod: s.exclusive(s.runPod),
		node: s.reconsiderAll, machineConfig: s.reconsiderAll, network: s.reconsiderAll, namespace: s.tendNamespace,
		service: s.issueServingCert, configMap: s.injectConfigMap, validatingWebhooks: s.injectWebhooks, mutatingWebhooks: s.injectWebhooks,
	}
	if err := s.settlePools(ctx); err != nil {
		return nil, err
	}
	s.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[Key](10*time.Millisecond, time.Second))
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.startWatches(ctx)
	for range workers {
		s.running.Go(func() { s.work(ctx) })
	}
	return s, nil
}

// Stop returns once the simulation has ended.
func (s *Simulator) Stop() {
	s.cancel()
	s.queue.ShutDown()
	s.running.Wait()
}

type metadata = metav1.PartialObjectMetadata

func (s *Simulator) startWatches(ctx context.Context) {
	all := func(kind string, _ *metadata) (Key, bool) { return Key{Kind: kind}, true }
	s.follow(ctx, "v1", node, all)
	s.follow(ctx, "v1", namespace, itself)
	if !s.RealNodes {
		s.followWorkloads(ctx)
	}
	if s.Pools {
		s.follow(ctx, "machineconfiguration.openshift.io/v1", Pool, itself)
		s.follow(ctx, "machineconfiguration.openshift.io/v1", machineConfig, all)
	}
	if s.Pools && s.PoolsFollowNetwork {
		s.follow(ctx, "config.openshift.io/v1", network, all)
	}
	if s.ServiceCA {
		s.followServiceCA(ctx)
	}
}

func (s *Simulator) followWorkloads(ctx context.Context) {
	s.follow(ctx, "batch/v1", Job, itself)
	if s.KubeletsOnly {
		s.follow(ctx, "v1", pod, itself)
		return
	}
	for _, kind := range []string{DaemonSet, Deployment, StatefulSet} {
		s.follow(ctx, "apps/v1", kind, itself)
	}
}

func itself(kind string, object *metadata) (Key, bool) {
	return Key{kind, object.Namespace, object.Name}, true
}

// follow queues the key that each change of a kind concerns. A new watch begins with every object.
func (s *Simulator) follow(ctx context.Context, apiVersion, kind string, concerns func(string, *metadata) (Key, bool)) {
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
	options := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	watchOnce := func(ctx context.Context) {
		stream, err := s.Client.Watch(ctx, list, options)
		if err != nil {
			return
		}
		defer stream.Stop()
		generations := map[types.UID]int64{}
		for event := range stream.ResultChan() {
			object, ok := event.Object.(*metadata)
			if !ok {
				return
			}
			statusOnly := rollsOut(kind) && event.Type == watch.Modified && generations[object.UID] == object.Generation
			if generations[object.UID] = object.Generation; event.Type == watch.Deleted {
				delete(generations, object.UID)
			}
			if key, ok := concerns(kind, object); ok && !statusOnly {
				s.queue.Add(key)
			}
		}
	}
	s.running.Go(func() { wait.UntilWithContext(ctx, watchOnce, 100*time.Millisecond) })
}

func rollsOut(kind string) bool {
	return kind == DaemonSet || kind == Deployment || kind == StatefulSet || kind == Job || kind == Pool
}

func (s *Simulator) work(ctx context.Context) {
	for {
		key, stopped := s.queue.Get()
		if stopped {
			return
		}
		if err := s.look(ctx, key); err != nil {
			logr.FromContextOrDiscard(ctx).V(1).Info("The simulator will try again", "object", key, "cause", err)
			s.queue.AddRateLimited(key)
		} else {
			s.queue.Forget(key)
		}
		s.queue.Done(key)
	}
}

func (s *Simulator) look(ctx context.Context, key Key) error {
	if err := retry.OnManyConflicts(func() error { return s.handlers[key.Kind](ctx, key) }); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("simulating %s %s: %w", key.Kind, key.object(), err)
	}
	return nil
}

func (s *Simulator) exclusive(handle func(context.Context, Key) error) func(context.Context, Key) error {
	return func(ctx context.Context, key Key) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return handle(ctx, key)
	}
}

// reconsiderAll follows a change of the nodes, the machine configs or the network.
func (s *Simulator) reconsiderAll(_ context.Context, cause Key) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, r := range s.rollouts {
		if r.uid != "" && (cause.Kind == node || key.Kind == Pool) {
			s.queue.Add(key)
		}
	}
	return nil
}
