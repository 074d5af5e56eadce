package control

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	netopv1 "github.com/openshift/api/networkoperator/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/time/rate"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/marks"
	"example.com/internal/redact"
	"example.com/internal/watchcache"
	"example.com/netop/internal/names"
)

// Limits are those of the cluster.
func (s *Settings) Limits() limit.Set { return limit.For(s.Hosted) }

// Connect is [kube.Kinds.Connect] for the cluster whose network is managed: every read is within its limits.
func Connect(config *rest.Config, hosted bool, kinds *kube.Kinds) (*kube.Connection, error) {
	limits := limit.For(hosted)
	config = rest.CopyConfig(config)
	config.Wrap(limit.Transport(limits.Traffic))
	connection, err := kinds.Connect(config)
	if err == nil {
		connection.WithWatch = watchcache.Bounded(connection.WithWatch, limits.Selection)
	}
	return connection, err
}

// CacheOptions are those of that cluster's cache.
func CacheOptions(hosted bool) watchcache.Options {
	return watchcache.Options{WatchCRDs: true, Shared: sharedWatches(), Limits: limit.For(hosted)}
}

// sharedWatches cover several reads each, and little else that changes. That
// rules out Nodes, Pods, and users' Deployments and ConfigMaps; and no one else's Secret is to be seen.
func sharedWatches() []watchcache.Shared {
	shared := []watchcache.Shared{
		{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), MetadataOnly: true},
		{Kind: kube.CRDKind(), MetadataOnly: true},
		{Kind: appsv1.SchemeGroupVersion.WithKind("DaemonSet")},
		{Kind: netopv1.GroupVersion.WithKind("OperatorPKI")},
	}
	for _, namespace := range []string{names.OperatorNamespace, marks.ManagedConfigNamespace, names.MultusNamespace, names.NodeIdentityNamespace, names.OVNNamespace} {
		shared = append(shared, watchcache.Shared{Kind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Namespace: namespace, Unstructured: true})
	}
	return shared
}

// CheckClusterSpec comes before validation, which compares each range with every other.
func (s *Settings) CheckClusterSpec(spec *configv1.NetworkSpec) error {
	return limit.Check(len(spec.ClusterNetwork)+len(spec.ServiceNetwork), s.Limits().Ranges, "address ranges in Network.config/cluster")
}

// CheckRanges is [Settings.CheckClusterSpec] for a spec of Network.operator, which was found in where.
func (s *Settings) CheckRanges(spec *operv1.NetworkSpec, where string) error {
	ranges := len(spec.ClusterNetwork) + len(spec.ServiceNetwork)
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil && ovn.HybridOverlayConfig != nil {
		ranges += len(ovn.HybridOverlayConfig.HybridClusterNetwork)
	}
	return limit.Check(ranges, s.Limits().Ranges, "address ranges in "+where)
}

// exceededFault has the advice first, since the rest may be cut short.
func exceededFault(err error) error {
	return Fault(limit.Reason, fmt.Errorf("what runs is left as it is until there is less of this: %w", err))
}

// brief keeps a failure of thousands of objects from filling a log that many clusters share.
func brief(err error) error {
	const most = 8 << 10
	if text := err.Error(); len(text) > most {
		return redact.Reworded(err, strings.ToValidUTF8(text[:most], "")+" [cut short]")
	}
	return err
}

// slowReader is for the management cluster, where a guest's inventory decides what is read.
type slowReader struct {
	live   client.Reader
	bucket *rate.Limiter
}

func (s slowReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	if err := s.bucket.Wait(ctx); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return s.live.Get(ctx, key, object, opts...)
}

func (s slowReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if err := s.bucket.Wait(ctx); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return s.live.List(ctx, list, opts...)
}
