package ingress

import (
	"context"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/names"
)

const (
	groupLabel       = "policy-group.network.openshift.io/ingress"
	legacyGroupLabel = "network.openshift.io/policy-group"

	recheck = 3 * time.Minute
)

// Controller returns the controller "ingress".
func Controller() control.Controller {
	return control.Controller{Name: "ingress", New: control.Stateless(sync)}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	// While there is no IngressController the labels stay: a deleted one comes back, and its routers may still serve.
	routers, err := kube.Find[operv1.IngressController](ctx, env.Guest, "openshift-ingress-operator", "default")
	if routers == nil {
		return 0, err
	}
	namespace := kube.Metadata(corev1.SchemeGroupVersion.WithKind("Namespace"), "", names.HostNetworkNamespace)
	if err := env.Guest.Get(ctx, client.ObjectKeyFromObject(namespace), namespace, watchcache.LabelsOnly()); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	return recheck, output.Save(ctx, env.Guest, names.FieldManager("ingress_controller"), namespace, func() {
		if strategy := routers.Status.EndpointPublishingStrategy; strategy != nil && strategy.Type == operv1.HostNetworkStrategyType {
			output.Set(&namespace.Labels, groupLabel, "")
			output.Set(&namespace.Labels, legacyGroupLabel, "ingress")
		} else {
			delete(namespace.Labels, groupLabel)
			delete(namespace.Labels, legacyGroupLabel)
		}
	})
}
