package operand_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/operand/mtuprober"
	"example.com/netop/internal/operand/ovn"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

// apiServer plays the guest and the management cluster at once.
var apiServer *envtest.Cluster

func TestMain(m *testing.M) { suite.Main(m) }

func TestOperandsOnAnAPIServer(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Operands")
}

// managedMonitors stands in for the API that a managed service's management cluster has.
const managedMonitors = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.rhobs}
spec:
  group: monitoring.rhobs
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

var _ = BeforeSuite(func() {
	apiServer = envtest.StartForTest(GinkgoTB(), envtest.Options{
		NoSimulator: true,
		Objects: []client.Object{
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: rendertest.HostedNamespace}},
			fromYAML(managedMonitors),
		},
	})
})

// renderVariant renders every operand.
func renderVariant(t rendertest.T, name string) render.Output {
	t.Helper()
	return rendertest.Render(t, rendertest.Named(t, name), operand.All()...)
}

// renders are shared, so nothing may change them.
var renders = sync.OnceValues(func() (map[string]render.Output, error) {
	all := map[string]render.Output{}
	for _, variant := range rendertest.EveryVariant() {
		out, err := render.Render(rendertest.Prepared(variant.Input), operand.All()...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", variant.Name, err)
		}
		all[variant.Name] = out
	}
	return all, nil
})

// sharedRender is [renderVariant] for a test that only reads.
func sharedRender(t rendertest.T, name string) render.Output {
	t.Helper()
	all, err := renders()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return all[name]
}

// distinctObjects returns the objects of all variants, of an upgrade and of the MTU prober, each content once.
func distinctObjects(t rendertest.T) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	seen := map[string]bool{}
	upgrade := rendertest.Input()
	rendertest.Running(&upgrade, rendertest.Find[appsv1.DaemonSet](t, renderVariant(t, "default"), names.OVNNode))
	upgrade.Release = rendertest.Release("4.22.1")
	outputs := []render.Output{
		rendertest.Render(t, upgrade, render.Component{Render: ovn.Render}),
		rendertest.Render(t, rendertest.Input(), render.Component{Render: mtuprober.Render}),
	}
	for _, variant := range rendertest.EveryVariant() {
		outputs = append(outputs, sharedRender(t, variant.Name))
	}
	for _, out := range outputs {
		for _, object := range out.Objects {
			content, err := object.MarshalJSON()
			if err != nil {
				t.Fatalf("%v", err)
			}
			if !seen[string(content)] {
				seen[string(content)], objects = true, append(objects, object.DeepCopy())
			}
		}
	}
	return objects
}

func describeObject(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + client.ObjectKeyFromObject(object).String()
}

// applyStrictly refuses unknown fields, and returns the stored object. It waits for a new CRD to be served.
func applyStrictly(ctx context.Context, object *unstructured.Unstructured) (stored *unstructured.Unstructured, err error) {
	GinkgoHelper()
	body, err := object.MarshalJSON()
	Expect(err).NotTo(HaveOccurred())
	Eventually(func() error {
		stored = object.DeepCopy()
		err = apiServer.Client.Patch(ctx, stored, client.RawPatch(types.ApplyPatchType, body),
			client.FieldOwner("test"), client.ForceOwnership, client.FieldValidation(metav1.FieldValidationStrict))
		return err
	}).ShouldNot(Or(Satisfy(meta.IsNoMatchError), Satisfy(apierrors.IsNotFound)), describeObject(object))
	return stored, err
}

// installKinds applies a variant's objects of some kinds.
func installKinds(ctx context.Context, variant string, kinds ...string) {
	GinkgoHelper()
	objects := renderVariant(GinkgoT(), variant).Objects
	for _, kind := range kinds {
		for _, object := range objects {
			if object.GetKind() == kind {
				Expect(applyStrictly(ctx, object)).Error().NotTo(HaveOccurred())
			}
		}
	}
}

func fromYAML(text string) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	return object
}

// clientAs has an administrator's rights under another name.
func clientAs(user string) client.Client {
	GinkgoHelper()
	config := rest.CopyConfig(apiServer.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	c, err := client.New(config, client.Options{Mapper: apiServer.Client.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	return c
}
