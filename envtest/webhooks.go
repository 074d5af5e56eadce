package envtest

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"example.com/envtest/internal/crds"
	"example.com/envtest/internal/poll"
	"example.com/internal/manifest"
)

// WebhookInstallOptions are controller-runtime's. A CRD is converted by the test's server if it
// says so itself, or if its Go types are convertible, in the cluster's scheme or client-go's.
type WebhookInstallOptions = envtest.WebhookInstallOptions

// routeWebhooks points the given webhooks at the test.
func (c *Cluster) routeWebhooks(o Options, scheme *runtime.Scheme, content *content) error {
	content.callsWebhooks = o.WebhookInstallOptions != nil
	if content.callsWebhooks {
		if err := c.prepareServing(*o.WebhookInstallOptions, scheme, content); err != nil {
			return fmt.Errorf("%w: WebhookInstallOptions: %w", ErrInvalidOptions, err)
		}
	}
	content.extra = slices.DeleteFunc(content.extra, func(object *unstructured.Unstructured) bool {
		local := false
		for _, target := range webhookTargets(object) {
			if service, named := target["service"].(map[string]any); named && o.WebhookInstallOptions != nil {
				path, _ := service["path"].(string)
				target["url"], target["caBundle"] = c.servingURL(path), base64.StdEncoding.EncodeToString(c.WebhookInstallOptions.LocalServingCAData)
				delete(target, "service")
			}
			address, _ := target["url"].(string)
			// In a saved cluster, OpenShift's own have such a URL too, for a pod on the API server's node.
			local = local || o.WebhookInstallOptions != nil || isLoopback(address) && !strings.HasSuffix(object.GetName(), ".openshift.io")
		}
		if local {
			content.webhooks, content.callsWebhooks = append(content.webhooks, object), true
		}
		return local
	})
	for _, definition := range content.crds {
		c.routeConversion(o, scheme, definition)
	}
	return nil
}

// prepareServing chooses a port and makes a certificate. It adds the options' configurations to the content as they are.
func (c *Cluster) prepareServing(options WebhookInstallOptions, scheme *runtime.Scheme, content *content) error {
	paths := slices.DeleteFunc(slices.Clone(options.Paths), func(path string) bool {
		_, err := os.Stat(path)
		return options.IgnoreErrorIfPathMissing && errors.Is(err, fs.ErrNotExist)
	})
	files, err := manifest.Reader{Kustomize: kustomize}.Read(paths...)
	if err != nil {
		return err
	}
	var typed []client.Object
	for _, configuration := range options.MutatingWebhooks {
		typed = append(typed, configuration)
	}
	for _, configuration := range options.ValidatingWebhooks {
		typed = append(typed, configuration)
	}
	objects, err := toUnstructured(scheme, typed)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(object *unstructured.Unstructured) bool { return webhookTargets(object) == nil })
	content.extra = slices.Concat(content.extra, files, objects)

	options.Paths, options.MutatingWebhooks, options.ValidatingWebhooks = nil, nil, nil
	options.LocalServingHost = cmp.Or(options.LocalServingHost, "127.0.0.1")
	options.LocalServingCertDir = "" // Stop removes the one that is made here
	c.WebhookInstallOptions = options
	return c.WebhookInstallOptions.PrepWithoutInstalling()
}

// webhookTargets returns the clientConfig of each admission webhook in an object, to be changed in place.
func webhookTargets(object *unstructured.Unstructured) (targets []map[string]any) {
	if object.GroupVersionKind().Group != admissionv1.GroupName {
		return nil
	}
	webhooks, _ := object.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		fields, _ := webhook.(map[string]any)
		if target, ok := fields["clientConfig"].(map[string]any); ok {
			targets = append(targets, target)
		}
	}
	return targets
}

func (c *Cluster) servingURL(path string) string {
	o := c.WebhookInstallOptions
	host := net.JoinHostPort(cmp.Or(o.LocalServingHostExternalName, o.LocalServingHost), strconv.Itoa(o.LocalServingPort))
	return "https://" + host + "/" + strings.TrimPrefix(path, "/")
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func (c *Cluster) routeConversion(o Options, scheme *runtime.Scheme, definition *crds.CRD) {
	declared := cmp.Or(definition.Spec.Conversion, &apiextensionsv1.CustomResourceConversion{})
	webhook := cmp.Or(declared.Webhook, &apiextensionsv1.WebhookConversion{ConversionReviewVersions: []string{"v1"}})
	target := cmp.Or(webhook.ClientConfig, &apiextensionsv1.WebhookClientConfig{})
	switch serving := o.WebhookInstallOptions; {
	case isLoopback(ptr.Deref(target.URL, "")):
	case serving != nil && (declared.Strategy == apiextensionsv1.WebhookConverter || serving.IgnoreSchemeConvertible ||
		isConvertible(scheme, definition) || isConvertible(clientgoscheme.Scheme, definition)):
		path := ptr.Deref(ptr.Deref(target.Service, apiextensionsv1.ServiceReference{}).Path, "/convert")
		webhook.ClientConfig = &apiextensionsv1.WebhookClientConfig{URL: new(c.servingURL(path)), CABundle: c.WebhookInstallOptions.LocalServingCAData}
		definition.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: webhook}
	default:
		definition.Spec.Conversion = nil // nobody serves it
	}
}

func isConvertible(scheme *runtime.Scheme, definition *crds.CRD) bool {
	return slices.ContainsFunc(definition.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		object, err := scheme.New(schema.GroupVersionKind{Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind})
		if err != nil {
			return false
		}
		convertible, _ := conversion.IsConvertible(scheme, object) // the error says why not
		return convertible
	})
}

// unconverted returns the version of a kind that can be read while the test's webhook is down.
func (c *content) unconverted(kind schema.GroupVersionKind) schema.GroupVersionKind {
	for _, definition := range c.crds {
		for _, version := range definition.Spec.Versions {
			if spec := definition.Spec; spec.Conversion != nil && spec.Group == kind.Group && spec.Names.Kind == kind.Kind && version.Storage && version.Served {
				kind.Version = version.Name
			}
		}
	}
	return kind
}

func (c *Cluster) installWebhooks(ctx context.Context) error {
	if len(c.origin.webhooks) == 0 {
		return nil
	}
	if err := c.createInOrder(ctx, c.origin.webhooks); err != nil {
		return err
	}
	return c.awaitWebhooks(ctx)
}

// removeWebhooks keeps those of a program that has stopped from refusing a reset.
func (c *Cluster) removeWebhooks(ctx context.Context) error {
	if !c.origin.callsWebhooks {
		return nil
	}
	return errors.Join(
		c.Client.DeleteAllOf(ctx, &admissionv1.MutatingWebhookConfiguration{}),
		c.Client.DeleteAllOf(ctx, &admissionv1.ValidatingWebhookConfiguration{}))
}

// awaitWebhooks returns once the API server goes by the configurations as they are now. It learns of
// those of a kind in order, so it does once a later one, whose Service does not exist, refuses a request.
func (c *Cluster) awaitWebhooks(ctx context.Context) error {
	for _, mutating := range []bool{true, false} {
		name := metav1.ObjectMeta{Name: "probe-" + rand.String(8) + ".envtest.invalid"}
		name.Labels = map[string]string{name.Name: ""}
		probe := probeWebhook(name, mutating)
		if err := c.Client.Create(ctx, probe, installer); err != nil {
			return fmt.Errorf("waiting for webhooks to take effect: %w", err)
		}
		var answer error
		if err := poll.Until(ctx, func(ctx context.Context) bool {
			answer = c.Client.Create(ctx, &schedulingv1.PriorityClass{ObjectMeta: name}, client.DryRunAll)
			return answer != nil && strings.Contains(answer.Error(), "webhook") // one for every resource may refuse first
		}); err != nil {
			return fmt.Errorf("waiting for webhooks to take effect: %w", errors.Join(err, answer))
		}
		if err := c.Client.Delete(ctx, probe); err != nil {
			return err
		}
	}
	return nil
}

func probeWebhook(name metav1.ObjectMeta, mutating bool) client.Object {
	w := admissionv1.ValidatingWebhook{
		Name: name.Name, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig:   admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: metav1.NamespaceSystem, Name: "envtest-absent"}},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: name.Labels},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{schedulingv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"priorityclasses"}},
		}},
	}
	if !mutating {
		return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: name, Webhooks: []admissionv1.ValidatingWebhook{w}}
	}
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: name, Webhooks: []admissionv1.MutatingWebhook{{
		Name: w.Name, AdmissionReviewVersions: w.AdmissionReviewVersions, SideEffects: w.SideEffects,
		ClientConfig: w.ClientConfig, ObjectSelector: w.ObjectSelector, Rules: w.Rules,
	}}}
}
