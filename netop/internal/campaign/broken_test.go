package campaign

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/internal/names"
	"example.com/netop/internal/testing/operatortest"
)

// catchBrokenOperators shows that the campaign's checks can fail. It needs a settled dual-stack cluster.
func catchBrokenOperators(t *testing.T, r *run, settled outcome) {
	g, ctx := NewWithT(t), t.Context()
	singleStack := step{name: "single stack", release: r.version, changes: []aspect{ranges},
		act: editCluster(`{"serviceNetwork":["172.30.0.0/16"],"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}]}`)}
	for _, broken := range []struct {
		step      step
		neverHeld workloadKey
		violation string
	}{
		{singleStack, ovnNode, "the nodes changed IP family before the control plane"},
		{step{name: "upgrade", release: "4.22.2"}, ovnControlPlane, "the control plane was upgraded before the nodes"},
		{step{name: "another upgrade", release: "4.22.3"}, ovnNode, "the nodes were upgraded before they had the image"},
	} {
		r.operator = func(o *netop.Options) {
			o.Adjust = func(object *unstructured.Unstructured) error {
				if object.GetName() == broken.neverHeld.name {
					unstructured.RemoveNestedField(object.Object, "metadata", "annotations", apply.CreateOnlyAnnotation)
				}
				return nil
			}
		}
		g.Expect(r.play(ctx, broken.step, nil, undisturbed(0), 0)).Error().To(MatchError(ContainSubstring(broken.violation)))
	}

	// From here on the test plays the operator, on its connection.
	r.Crash()
	c, err := client.New(r.Connection(r.cluster).Config, client.Options{Scheme: r.cluster.Client.Scheme()})
	g.Expect(err).NotTo(HaveOccurred())
	report := func(ctx context.Context, status string) error {
		return c.Status().Patch(ctx, operatortest.Object("config.openshift.io/v1", "ClusterOperator", "", names.ClusterOperator),
			client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))
	}
	g.Expect(report(ctx, `{"versions":[{"name":"operator","version":"4.22.3"}]}`)).To(Succeed())
	g.Expect(r.Err()).To(MatchError(ContainSubstring("version 4.22.3 was reported early")))
	g.Expect(report(ctx, `{"conditions":[{"type":"Degraded","status":"True","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)).To(Succeed())
	g.Expect(r.Err()).To(MatchError(And(ContainSubstring("showed as Degraded"), ContainSubstring("Available condition fell back"))))

	g.Expect(c.Patch(ctx, operatortest.ConfigMap(names.OVNNamespace, ovnConfig),
		client.RawPatch(types.MergePatchType, []byte(`{"data":{"ovnkube.conf":"mtu=1400"}}`)))).To(Succeed())
	g.Expect(c.Patch(ctx, operatortest.DaemonSet(ovnNode.namespace, ovnNode.name),
		client.RawPatch(types.JSONPatchType, []byte(`[{"op":"add","path":"/spec/template/spec/containers/0/args","value":["a","ipsec=true","b"]}]`)))).To(Succeed())
	for _, changed := range []aspect{ranges, mtu, ipsecMode} {
		g.Expect(r.Err()).To(MatchError(ContainSubstring(string(changed) + " changed unasked")))
	}

	g.Expect(c.Delete(ctx, operatortest.ConfigMap(names.OperatorNamespace, "applied-cluster"))).To(Succeed())
	g.Expect(r.Err()).To(MatchError(ContainSubstring("the applied record was lost")))

	daemons := operatortest.DaemonSet(ipsecDaemons.namespace, ipsecDaemons.name)
	template := operatortest.DaemonSet(multus.namespace, multus.name)
	g.Expect(c.Get(ctx, client.ObjectKeyFromObject(template), template)).To(Succeed())
	daemons.Spec = template.Spec
	g.Expect(c.Create(ctx, daemons)).To(Succeed())
	g.Expect(c.Delete(ctx, daemons)).To(Succeed())
	g.Expect(r.Err()).To(MatchError(ContainSubstring("IPsec was removed")))

	users := attachment(names.MultusNamespace)
	g.Expect(r.createForUser(ctx, users)).To(Succeed())
	g.Expect(c.Delete(ctx, users.DeepCopy())).To(Succeed())
	g.Expect(r.checkDeletions(ctx, settled.State)).To(MatchError(And(
		ContainSubstring("a wanted object was deleted: configmaps openshift-network-operator/applied-cluster"),
		ContainSubstring("a user's NetworkAttachmentDefinition was deleted"))))

	now, err := r.State(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(settled.State.Differences(now)).To(ContainElements(
		MatchRegexp(`applied-cluster is missing`), MatchRegexp(`ovnkube-config differs`), MatchRegexp(`prepuller is left over`)))
}
