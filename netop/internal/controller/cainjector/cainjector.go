// Package cainjector copies the cluster's trusted CA bundle into every ConfigMap that asks for it.
package cainjector

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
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

// injector works with digests, and fetches the bundle only to check or copy it:
// a cluster holds dozens of copies of some 200 KiB.
type injector struct {
	cluster kube.Cluster
	valid   output.Digest // the bundle that was last found valid
}

func (i *injector) sync(ctx context.Context) (time.Duration, error) {
	source, err := readSource(ctx, i.cluster)
	if source == nil {
		return 0, err
	}
	var targets corev1.ConfigMapList
	if err := i.cluster.List(ctx, &targets, client.MatchingLabels{injectLabel: "true"}, output.DigestOnly(output.BundleKey)); err != nil {
		return 0, control.Transient("ListConfigMapError", err)
	}
	if i.isDone(source, targets.Items) {
		return 0, nil
	}

	if source, err = readSource(ctx, i.cluster.Live); source == nil {
		return 0, err
	}
	bundle := source.Data[output.BundleKey]
	if _, err := cert.ParseCertsPEM([]byte(bundle)); err != nil {
		return 0, control.Fault("InvalidInjectorConfig",
			fmt.Errorf("key %s of ConfigMap %s must hold PEM certificates: %w", output.BundleKey, client.ObjectKeyFromObject(source), err))
	}
	i.valid = output.DigestOf(bundle)

	reserved, err := readReserved(ctx, i.cluster)
	if err != nil {
		return 0, err
	}
	var refusals, errs []error
	for _, listed := range targets.Items {
		if !i.lacksBundle(&listed) && !lacksComponent(&listed, source) {
			continue
		}
		target, err := kube.Find[corev1.ConfigMap](ctx, i.cluster.Live, listed.Namespace, listed.Name)
		if target == nil || target.Labels[injectLabel] != "true" {
			errs = append(errs, err)
		} else if objection := reserved.objection(target); objection != "" {
			refusals = append(refusals, fmt.Errorf("ConfigMap %s is not given the trusted CA bundle, since %s; remove its label %s",
				client.ObjectKeyFromObject(target), objection, injectLabel))
		} else {
			errs = append(errs, i.inject(ctx, source, target))
		}
	}
	return 0, errors.Join(append(errs, control.Fault("InvalidInjectorConfig", errors.Join(refusals...)))...)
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

func (i *injector) isDone(source *corev1.ConfigMap, targets []corev1.ConfigMap) bool {
	for _, target := range targets {
		if i.lacksBundle(&target) || lacksComponent(&target, source) {
			return false
		}
	}
	return !i.lacksBundle(source)
}

func (i *injector) lacksBundle(configMap *corev1.ConfigMap) bool {
	return output.DigestAt(configMap, output.BundleKey) != i.valid
}

func lacksComponent(target, source *corev1.ConfigMap) bool {
	return target.Annotations[output.ComponentAnnotation] == "" && source.Annotations[output.ComponentAnnotation] != ""
}
