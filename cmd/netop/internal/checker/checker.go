// Package checker carries out the PodNetworkConnectivityChecks of one source pod.
//
// An outage often takes the API server with it. So each check's status is kept
// in memory, where it is bounded and in order, and the cluster gets a copy.
package checker

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
)

// The three limits add up to less than a minute, so a silent API server delays no round.
const (
	readLimit  = 10 * time.Second
	dialLimit  = 10 * time.Second
	writeLimit = 25 * time.Second // also within a pod's grace period

	// batch is how many results wait for one write, unless Reachable changes.
	batch = 5
)

// Options configure [Run]. All are required.
type Options struct {
	Client client.Client
	// Pod is the source. Its checks are in its namespace.
	Pod      client.ObjectKey
	Interval time.Duration
	Metrics  prometheus.Registerer
	Log      *slog.Logger
}

type check struct {
	// PodNetworkConnectivityCheck has the status as it should be, and the rest as last read.
	v1alpha1.PodNetworkConnectivityCheck

	unsaved int  // results that the cluster lacks
	urgent  bool // one of them changed Reachable
}

type checker struct {
	Options

	checks       map[types.UID]*check
	certificates map[string][]tls.Certificate // by the name of their Secret
	metrics      *metrics
	events       eventQueue
	node         *corev1.ObjectReference // nil until the first event
}

// Run waits for the checks' API, and works until that goes or ctx ends.
func Run(ctx context.Context, options Options) {
	c := &checker{Options: options, metrics: newMetrics(options.Metrics, options.Pod.Namespace)}
	ticker := time.NewTicker(c.Interval)
	defer ticker.Stop()
	for served := false; ctx.Err() == nil; {
		switch err := c.refresh(ctx); {
		case err == nil:
			served = true
		case apierrors.IsNotFound(err) && served:
			c.Log.Info("stopping, because the PodNetworkConnectivityCheck API is gone")
			return
		case apierrors.IsNotFound(err):
			c.Log.Info("waiting for the PodNetworkConnectivityCheck API")
		case ctx.Err() == nil:
			c.Log.Error("cannot list the checks; going on with those known", "checks", len(c.checks), "err", err)
		}
		c.dialAll(ctx)
		c.save(ctx, batch)
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	c.events.resume()
	c.save(context.WithoutCancel(ctx), 1)
}

// refresh takes a check's status from the cluster only at first sight: from then on this pod alone writes it.
func (c *checker) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var list v1alpha1.PodNetworkConnectivityCheckList
	if err := c.Client.List(ctx, &list, client.InNamespace(c.Pod.Namespace)); err != nil {
		return err
	}
	current := map[types.UID]*check{}
	for _, stored := range list.Items {
		if stored.Spec.SourcePod == c.Pod.Name {
			stored.ManagedFields = nil // large, and an update without them keeps them
			current[stored.UID] = &check{PodNetworkConnectivityCheck: stored}
		}
	}
	for uid, old := range c.checks {
		now := current[uid]
		if now != nil {
			now.Status, now.unsaved, now.urgent = old.Status, old.unsaved, old.urgent
		}
		if now == nil || now.Spec.TargetEndpoint != old.Spec.TargetEndpoint {
			c.metrics.forget(old.Name)
		}
	}
	c.checks = current
	c.refreshCertificates(ctx)
	return nil
}

// refreshCertificates only logs a failure: a client certificate merely keeps a target's log clean.
func (c *checker) refreshCertificates(ctx context.Context) {
	current := map[string][]tls.Certificate{}
	for _, check := range c.checks {
		name := check.Spec.TLSClientCert.Name
		if _, done := current[name]; done || name == "" {
			continue
		}
		var secret corev1.Secret
		var pair tls.Certificate
		err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Pod.Namespace, Name: name}, &secret)
		if err == nil {
			pair, err = tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		}
		if current[name] = []tls.Certificate{pair}; err != nil {
			c.Log.Error("cannot load a client certificate", "secret", name, "err", err)
			current[name] = c.certificates[name]
		}
	}
	c.certificates = current
}

// dialAll dials all at once, since in an outage each takes its whole limit.
func (c *checker) dialAll(ctx context.Context) {
	checks := slices.Collect(maps.Values(c.checks))
	results := make([]result, len(checks))
	var dialling sync.WaitGroup
	for i, check := range checks {
		dialling.Go(func() {
			results[i] = dial(ctx, check.Spec.TargetEndpoint, c.certificates[check.Spec.TLSClientCert.Name], dialLimit)
		})
	}
	dialling.Wait()
	if ctx.Err() != nil {
		return // being stopped is no outage
	}
	for i, check := range checks {
		c.metrics.observe(check.Name, results[i])
		changed, news := record(&check.Status, results[i].entries(check.Name))
		check.unsaved++
		check.urgent = check.urgent || changed
		if news != nil {
			c.Log.Info(news.message, "check", check.Name)
			c.events.add(*news, time.Now())
		}
	}
}

// save writes the checks that are urgent or have at least so many unsaved results, and then the events.
func (c *checker) save(ctx context.Context, atLeast int) {
	limited, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	var urgent, routine []*check
	for _, check := range c.checks {
		if check.urgent {
			urgent = append(urgent, check)
		} else if check.unsaved >= atLeast {
			routine = append(routine, check)
		}
	}
	var failure error
	for _, check := range append(urgent, routine...) {
		failure = cmp.Or(failure, c.saveStatus(limited, check))
	}
	if failure = cmp.Or(failure, c.sendEvents(limited)); failure != nil && ctx.Err() == nil {
		c.Log.Error("cannot save all results; keeping them", "err", failure)
	}
}

func (c *checker) saveStatus(ctx context.Context, check *check) error {
	err := retry.OnConflict(func() error {
		written := check.DeepCopy()
		err := c.Client.Status().Update(ctx, written)
		if err == nil {
			check.ResourceVersion = written.ResourceVersion
		}
		if !apierrors.IsConflict(err) {
			return err
		}
		var stored v1alpha1.PodNetworkConnectivityCheck
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(written), &stored); err != nil {
			return err
		}
		if stored.UID != check.UID || stored.Spec.SourcePod != c.Pod.Name {
			return nil // its status is another pod's now
		}
		check.ResourceVersion = stored.ResourceVersion
		return err
	})
	if err = client.IgnoreNotFound(err); err == nil {
		check.unsaved, check.urgent = 0, false
	}
	return err
}
