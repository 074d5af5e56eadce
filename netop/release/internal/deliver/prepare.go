package deliver

import (
	"cmp"
	"context"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	securityv1 "github.com/openshift/api/security/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/internal/kube"
	"example.com/netop/release/internal/payload"
)

const (
	injectProxyAnnotation = "config.openshift.io/inject-proxy"
	injectCAAnnotation    = "service.beta.openshift.io/inject-cabundle"
)

// prepare returns the object to apply. The manifest stays as it is.
func (p *pass) prepare(ctx context.Context, m payload.Manifest) (*unstructured.Unstructured, error) {
	object := m.Object.DeepCopy()
	leaveToOthers(m, object.Object)
	for _, container := range containersOf(object.Object) {
		dropRepeatedVariables(container)
	}

	owners := slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == p.Owner.Kind })
	if len(owners) == 0 {
		owners = append(owners, p.Owner)
	}
	object.SetOwnerReferences(owners)

	switch m.Group + "/" + m.Kind {
	case "/ConfigMap":
		return object, p.prepareConfigMap(ctx, m, object)
	case "/Service": // or one that was opened to the outside would stay so
		if spec, _ := object.Object["spec"].(map[string]any); spec != nil && spec["type"] == nil {
			spec["type"] = "ClusterIP"
		}
	case securityv1.GroupName + "/SecurityContextConstraints":
		return object, completeConstraints(object.Object)
	case "apps/Deployment", "apps/DaemonSet":
		return object, p.prepareWorkload(ctx, m, object)
	}
	return object, nil
}

func (p *pass) prepareConfigMap(ctx context.Context, m payload.Manifest, object *unstructured.Unstructured) error {
	if m.Annotations[injectTLSAnnotation] != "true" {
		return nil
	}
	server, err := kube.Find[configv1.APIServer](ctx, p.options.Watched, "", "cluster")
	if err != nil {
		return err
	}
	return injectTLS(m, object.Object, cmp.Or(server, &configv1.APIServer{}).Spec.TLSSecurityProfile)
}

func (p *pass) prepareWorkload(ctx context.Context, m payload.Manifest, object *unstructured.Unstructured) error {
	// An apply mends only what it sends, and an operator must not stay scaled down or paused.
	if spec, _ := object.Object["spec"].(map[string]any); spec != nil && m.Kind == "Deployment" {
		if spec["paused"] = spec["paused"] == true; spec["replicas"] == nil {
			spec["replicas"] = int64(1)
		}
	}
	if isCounterpart(m) {
		if err := p.prepareCounterpart(ctx, object); err != nil {
			return err
		}
	}
	if m.Annotations[injectProxyAnnotation] == "" {
		return nil
	}
	proxy, err := kube.Find[configv1.Proxy](ctx, p.options.Watched, "", "cluster")
	if proxy == nil || proxy.Status == (configv1.ProxyStatus{}) {
		return err
	}
	return injectProxy(m, object.Object, proxy.Status)
}

// dropRepeatedVariables keeps the last of each name, which is the one that counts. An apply refuses a repeat.
func dropRepeatedVariables(container map[string]any) {
	var env []any
	variables := within(container, "env")
	for n, variable := range variables {
		name, _ := variable["name"].(string)
		if !slices.ContainsFunc(variables[n+1:], func(later map[string]any) bool { return later["name"] == name }) {
			env = append(env, variable)
		}
	}
	if len(env) < len(variables) {
		container["env"] = env
	}
}

// containersOf finds those of any workload.
func containersOf(object map[string]any) (containers []map[string]any) {
	for _, pod := range slices.Concat(within(object, "spec", "template", "spec"), within(object, "spec", "jobTemplate", "spec", "template", "spec")) {
		containers = slices.Concat(containers, within(pod, "containers"), within(pod, "initContainers"))
	}
	return containers
}

// completeConstraints adds what their CRD requires, and their manifests leave to a Go type's zero values.
func completeConstraints(object map[string]any) error {
	zero, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&securityv1.SecurityContextConstraints{})
	for name, value := range zero {
		if object[name] == nil {
			object[name] = value
		}
	}
	return err
}

// leaveToOthers removes placeholders of fields that a controller fills, which a forced apply would take back.
func leaveToOthers(m payload.Manifest, object map[string]any) {
	var withBundle []map[string]any
	switch m.Group {
	case "rbac.authorization.k8s.io":
		if object["aggregationRule"] != nil {
			delete(object, "rules")
		}
	case "apiextensions.k8s.io":
		withBundle = within(object, "spec", "conversion", "webhook", "clientConfig")
	case "apiregistration.k8s.io":
		withBundle = within(object, "spec")
	case "admissionregistration.k8s.io":
		withBundle = within(object, "webhooks", "clientConfig")
	}
	for _, config := range withBundle {
		if config["caBundle"] == "" || strings.EqualFold(m.Annotations[injectCAAnnotation], "true") {
			delete(config, "caBundle")
		}
	}
}

func injectProxy(m payload.Manifest, object map[string]any, proxy configv1.ProxyStatus) error {
	containers := containersOf(object)
	for name := range strings.SplitSeq(m.Annotations[injectProxyAnnotation], ",") {
		n := slices.IndexFunc(containers, func(container map[string]any) bool { return container["name"] == strings.TrimSpace(name) })
		if n < 0 {
			return faulty(m, "annotation %s names container %q, which it does not have", injectProxyAnnotation, name)
		}
		setVariable(containers[n], "HTTP_PROXY", proxy.HTTPProxy)
		setVariable(containers[n], "HTTPS_PROXY", proxy.HTTPSProxy)
		setVariable(containers[n], "NO_PROXY", proxy.NoProxy)
	}
	return nil
}

func setVariable(container map[string]any, name, value string) {
	env, _ := container["env"].([]any)
	container["env"] = append(env, map[string]any{"name": name, "value": value})
	dropRepeatedVariables(container)
}

// within returns the maps at a path, through any lists on the way. They are not copies.
func within(value any, path ...string) (found []map[string]any) {
	switch value := value.(type) {
	case map[string]any:
		if len(path) == 0 {
			return []map[string]any{value}
		}
		return within(value[path[0]], path[1:]...)
	case []any:
		for _, element := range value {
			found = append(found, within(element, path...)...)
		}
	}
	return found
}
