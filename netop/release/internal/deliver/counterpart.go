package deliver

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/release/internal/payload"
)

// The counterpart is the cluster version operator that a payload brings along. Its Deployment and its container have this name.
const (
	CounterpartNamespace = "openshift-cluster-version"
	CounterpartName      = "cluster-version-operator"
)

func isCounterpart(m payload.Manifest) bool {
	return m.ID == payload.ID{Group: appsv1.GroupName, Kind: "Deployment", Namespace: CounterpartNamespace, Name: CounterpartName}
}

func counterpartContainers(object map[string]any) []map[string]any {
	return slices.DeleteFunc(containersOf(object), func(container map[string]any) bool { return container["name"] != CounterpartName })
}

// RequiredCapabilities are those that the payload's own operator would enable whatever the spec says.
func RequiredCapabilities(manifests []payload.Manifest) (required []string) {
	n := slices.IndexFunc(manifests, isCounterpart)
	if n < 0 {
		return nil
	}
	for _, container := range counterpartContainers(manifests[n].Object.Object) {
		args, _, _ := unstructured.NestedStringSlice(container, "args")
		for _, arg := range args {
			if list, found := strings.CutPrefix(arg, "--always-enable-capabilities="); found {
				required = append(required, strings.Split(list, ",")...)
			}
		}
	}
	return required
}

// prepareCounterpart keeps the Deployment up to date, and without a pod unless the cluster is to be handed to it.
func (p *pass) prepareCounterpart(ctx context.Context, object *unstructured.Unstructured) error {
	live, err := kube.Find[appsv1.Deployment](ctx, p.client, CounterpartNamespace, CounterpartName)
	if err != nil {
		return err
	}
	var replicas int32
	if p.options.SharesLease && live != nil { // an administrator may be scaling it up this moment
		replicas = ptr.Deref(live.Spec.Replicas, 1)
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{marks.IfVersionAnnotation: live.ResourceVersion}))
	}
	if p.options.SharesLease && len(p.Skipped) > 0 {
		replicas = max(replicas, 1)
	}
	if err := unstructured.SetNestedField(object.Object, int64(replicas), "spec", "replicas"); err != nil {
		return err
	}

	// Its manifest names the API server of its own node, which is down during that node's update.
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, p.options.Watched, "", marks.Singleton)
	if infrastructure == nil {
		return err
	}
	balancer, err := url.Parse(infrastructure.Status.APIServerInternalURL)
	if err != nil || balancer.Hostname() == "" {
		return err
	}
	for _, container := range counterpartContainers(object.Object) {
		setVariable(container, "KUBERNETES_SERVICE_PORT", cmp.Or(balancer.Port(), "443"))
		setVariable(container, "KUBERNETES_SERVICE_HOST", balancer.Hostname())
	}
	return nil
}
