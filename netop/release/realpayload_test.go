package release_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
	"example.com/netop/release/internal/payload"
)

const profile = "self-managed-high-availability"

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// realRelease trusts the spec's publisher, in place of its own keys and stores.
type realRelease struct {
	tree      fstest.MapFS
	version   string
	gates     []string
	manifests []payload.Manifest
}

func readRelease(folder string) realRelease {
	r := realRelease{tree: fstest.MapFS{}}
	for _, name := range must(fs.Glob(os.DirFS(folder), "*manifests/*")) {
		r.tree[name] = &fstest.MapFile{Data: must(os.ReadFile(filepath.Join(folder, name)))}
	}
	r.tree["manifests/0000_00_a-trust_keys.yaml"] = &fstest.MapFile{Data: []byte(strings.NewReplacer(
		`"openshift-config-managed"`, "default", `"release-verification"`, "trust").Replace(string(vendor.trust().Data)))}
	loaded := must(payload.Load(r.tree, "", profile))
	r.version, r.gates = loaded.Version.String(), loaded.OwnGates(payload.Filter{Profile: profile})
	r.manifests = loaded.Select(payload.Filter{Profile: profile, EnabledGates: r.gates}).Manifests
	AddReportEntry(r.version, fmt.Sprintf("%d files, %d manifests, %d for this cluster, skipped: %q", len(r.tree)-3, len(loaded.Manifests)-1, len(r.manifests)-1, loaded.Skipped))
	return r
}

// standIn makes the namespaces and APIs that the payload leaves to its operators, which do not run.
func (r realRelease) standIn(ctx context.Context) (made []string) {
	own := map[string]bool{"": true}
	for _, m := range r.manifests {
		own[m.Kind+"/"+m.Name] = true
	}
	resources := must(release.Tasks(r.tree, release.TaskOptions{})).Resources
	for _, m := range r.manifests {
		if m.Annotations["release.openshift.io/delete"] != "" {
			continue
		}
		if m.Namespace != "" && !own["Namespace/"+m.Namespace] && cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.Namespace}}) == nil {
			made = append(made, m.Namespace)
		}
		kind := m.Object.GroupVersionKind()
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		name := plural.GroupResource().String()
		if own["CustomResourceDefinition/"+name] || !slices.Contains(resources, schema.GroupResource{Group: m.Group, Resource: plural.Resource}) {
			continue
		}
		own["CustomResourceDefinition/"+name] = true
		if _, err := cluster.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); meta.IsNoMatchError(err) {
			crd := operatortest.Object("", "", "", "")
			Expect(yaml.Unmarshal([]byte(object("apiextensions.k8s.io/v1 CustomResourceDefinition /"+name, fmt.Sprintf(
				`spec: {group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: [{name: %s, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`,
				m.Group, map[bool]string{true: "Cluster", false: "Namespaced"}[m.Namespace == ""], m.Kind, plural.Resource, kind.Version,
			), "api-approved.kubernetes.io: unapproved")), crd)).To(Succeed())
			made = append(made, name)
			Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, crd))).To(Succeed())
		}
	}
	return made
}

// playOperators has each ClusterOperator that exists report the release.
func (r realRelease) playOperators(ctx context.Context) {
	for _, m := range r.manifests {
		var wanted configv1.ClusterOperator
		if m.Kind != "ClusterOperator" {
			continue
		}
		Expect(yaml.Unmarshal(must(m.Object.MarshalJSON()), &wanted)).To(Succeed())
		live, err := operatortest.Get(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: m.Name}})
		if err != nil || slices.Equal(live.Status.Versions, wanted.Status.Versions) {
			continue
		}
		live.Status.Versions, live.Status.Conditions = wanted.Status.Versions, []configv1.ClusterOperatorStatusCondition{
			{Type: "Available", Status: "True", LastTransitionTime: metav1.Now()}, {Type: "Degraded", Status: "False", LastTransitionTime: metav1.Now()},
		}
		_ = cluster.Client.Status().Update(ctx, live) // tried again by the next call
	}
}

var _ = It("installs a real payload, updates to another and is then quiet, with the rights that the command prints", Label("real-payloads"), func(ctx SpecContext) {
	folders := filepath.SplitList(os.Getenv("NETOP_PAYLOADS"))
	if len(folders) != 2 {
		Skip("no package has OpenShift's payloads: set NETOP_PAYLOADS to two folders, as FIRST:SECOND")
	}
	from, to := readRelease(folders[0]), readRelease(folders[1])
	rights := filepath.Join(GinkgoT().TempDir(), "rights.yaml")
	Expect(os.WriteFile(rights, must(exec.CommandContext(ctx, "go", "run", "-ldflags=-s -w", "example.com/cmd/netop-companions", "release", "manifest", "--image=a", "--release-image=a",
		"--create-cluster-version", "--payload="+folders[0], "--later-payload="+folders[1]).Output()), 0o600)).To(Succeed())
	DeferCleanup(func(shared *envtest.Cluster) { cluster = shared }, cluster)
	cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{Versions: []string{from.version, to.version}, Files: []string{rights}})
	Expect(cluster.Client.Delete(ctx, clusterVersion())).To(Succeed())
	gates := operatortest.Live(ctx, cluster, &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
	gates.Status.FeatureGates = nil
	for _, r := range []realRelease{from, to} {
		AddReportEntry("stand-ins for "+r.version, r.standIn(ctx))
		details := configv1.FeatureGateDetails{Version: r.version}
		for _, gate := range r.gates {
			details.Enabled = append(details.Enabled, configv1.FeatureGateAttributes{Name: configv1.FeatureGateName(gate)})
		}
		gates.Status.FeatureGates = append(gates.Status.FeatureGates, details)
	}
	Expect(cluster.Client.Status().Update(ctx, gates)).To(Succeed())

	operator := startOn(cluster.ConnectAs("netop-release", "netop-release"), from.tree, func(o *release.Options) {
		o.NoLease, o.Namespace, o.NoAdminGates, o.Timing.ProgressWrites, o.Timing.InstallRetry = false, "", false, 0, time.Second
	})
	reach := func(r realRelease) {
		GinkgoHelper()
		Eventually(ctx, func() ([]string, error) {
			r.playOperators(ctx)
			operator.clock.expire(interval / 2) // short of a pass's time limit
			return status(ctx)
		}).WithPolling(5 * time.Second).WithTimeout(5 * time.Minute).Should(beAt(r.version))
	}
	reach(from)

	acks := operatortest.Live(ctx, cluster, operatortest.ConfigMap("openshift-config", "admin-acks"))
	acks.Data = map[string]string{}
	for gate := range maps.Keys(operatortest.Live(ctx, cluster, operatortest.ConfigMap("openshift-config-managed", "admin-gates")).Data) {
		acks.Data[gate] = "true"
	}
	Expect(cluster.Client.Update(ctx, acks)).To(Succeed())
	updateTo(ctx, vendor.sign(vendor.upload(to.tree)))
	reach(to)

	operator.Reset()
	operator.awaitPass(ctx)
	Expect(slices.DeleteFunc(operator.Writes(), func(r envtest.Request) bool { return r.Resource == "leases" })).To(BeEmpty())
	Expect(status(ctx)).To(And(beAt(to.version), show("history[0]=", "verified=true")))
	Expect(counterpart(ctx)).To(HaveField("Spec.Replicas", HaveValue(BeZero())))
})
