package cainjector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

const (
	injectLabel = "config.openshift.io/inject-trusted-cabundle"
	manager     = names.Operator + "/configmap_ca"
)

// Controller returns the controller "ca-injector".
func Controller() control.Controller {
	return control.Controller{Name: "ca-injector", Source: status.SourceCAInjector, Reason: "ConfigMapUpdateFailure", New: func(env *control.Env) control.Sync {
		return (&injector{cluster: env.Guest}).sync
	}}
}

// injector watches only the names and versions of its targets, and reads them one at a
// time when they have changed: a cluster may hold thousands of copies of some 200 KiB.
type injector struct {
	cluster kube.Cluster
	valid   output.Digest // the bundle that was last found valid
	// component is the source's annotation at that time, and served has the resourceVersion of each target that has both.
	component string
	served    map[types.UID]string
}

func (i *injector) sync(ctx context.Context) (time.Duration, error) {
	source, err := readSource(ctx, i.cluster)
	if source == nil {
		return 0, err
	}
	targets := kube.MetadataList(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	if err := i.cluster.List(ctx, targets, client.MatchingLabels{injectLabel: "true"}, identityOnly(), watchcache.EveryWrite{}); err != nil {
		return 0, control.Transient("ListConfigMapError", err)
	}
	if pending := i.pending(targets.Items); len(pending) == 0 && i.knows(source) {
		return 0, nil
	}

	if source, err = readSource(ctx, i.cluster.Live); source == nil {
		return 0, err
	}
	if !i.knows(source) {
		bundle := source.Data[output.BundleKey]
		if _, err := cert.ParseCertsPEM([]byte(bundle)); err != nil {
			return 0, control.Fault("InvalidInjectorConfig",
				fmt.Errorf("key %s of ConfigMap %s must hold PEM certificates: %w", output.BundleKey, client.ObjectKeyFromObject(source), err))
		}
		i.valid, i.component, i.served = output.DigestOf(bundle), source.Annotations[output.ComponentAnnotation], nil
	}
	return 0, i.serve(ctx, source, i.pending(targets.Items))
}

func (i *injector) serve(ctx context.Context, source *corev1.ConfigMap, pending []client.ObjectKey) error {
	reservedOnes := sync.OnceValues(func() (reserved, error) { return readReserved(ctx, i.cluster) })
	var refusals, errs control.Failures
	for _, key := range pending {
		target, err := kube.Find[corev1.ConfigMap](ctx, i.cluster.Live, key.Namespace, key.Name)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if target == nil || target.Labels[injectLabel] != "true" {
			errs.Add(err)
			continue
		}
		if target.Data[output.BundleKey] != source.Data[output.BundleKey] || lacksComponent(target, source) {
			reserved, err := reservedOnes()
			if err != nil {
				return err
			}
			if objection := reserved.objection(target); objection != "" {
				refusals.Add(fmt.Errorf("ConfigMap %s is not given the trusted CA bundle, since %s; remove its label %s", key, objection, injectLabel))
				continue
			}
			if err := i.inject(ctx, source, target); err != nil {
				errs.Add(err)
				continue
			}
		}
		// An admission webhook may have changed what was written.
		if target.Data[output.BundleKey] == source.Data[output.BundleKey] {
			i.served[target.UID] = target.ResourceVersion
		}
	}
	return errors.Join(errs.Err(), control.Fault("InvalidInjectorConfig", refusals.Err()))
}

// pending returns the targets to look at, and forgets those that are gone.
func (i *injector) pending(targets []metav1.PartialObjectMetadata) (keys []client.ObjectKey) {
	served := map[types.UID]string{}
	for _, target := range targets {
		if i.served[target.UID] == target.ResourceVersion {
			served[target.UID] = target.ResourceVersion
		} else {
			keys = append(keys, client.ObjectKeyFromObject(&target))
		}
	}
	i.served = served
	return keys
}

func (i *injector) knows(source *corev1.ConfigMap) bool {
	return output.DigestAt(source, output.BundleKey) == i.valid && source.Annotations[output.ComponentAnnotation] == i.component
}

func identityOnly() watchcache.View {
	return watchcache.View{Name: "identity", Trim: func(object client.Object) {
		if target, ok := object.(*metav1.PartialObjectMetadata); ok {
			target.Annotations, target.ManagedFields, target.OwnerReferences, target.Finalizers = nil, nil, nil, nil
			target.Labels = map[string]string{injectLabel: target.Labels[injectLabel]}
		}
	}}
}

func (i *injector) inject(ctx context.Context, source, target *corev1.ConfigMap) error {
	return client.IgnoreNotFound(output.Save(ctx, i.cluster, manager, target, func() {
		output.Set(&target.Data, output.BundleKey, source.Data[output.BundleKey])
		if lacksComponent(target, source) {
			metav1.SetMetaDataAnnotation(&target.ObjectMeta, output.ComponentAnnotation, source.Annotations[output.ComponentAnnotation])
		}
	}))
}

func readSource(ctx context.Context, reader client.Reader) (*corev1.ConfigMap, error) {
	source, err := kube.Find[corev1.ConfigMap](ctx, reader, marks.ManagedConfigNamespace, output.TrustedBundle, output.DigestOnly(output.BundleKey))
	return source, control.Transient("ClusterConfigError", err)
}

func lacksComponent(target, source *corev1.ConfigMap) bool {
	return target.Annotations[output.ComponentAnnotation] == "" && source.Annotations[output.ComponentAnnotation] != ""
}
