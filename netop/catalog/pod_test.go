package catalog_test

import (
	"crypto/sha256"
	"encoding/json"
	"math/big"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

const hashLabel = "olm.pod-spec-hash"

func addons(spec string) *v1alpha1.CatalogSource {
	return &v1alpha1.CatalogSource{ObjectMeta: metav1.ObjectMeta{Namespace: "market", Name: "addons", UID: "1"}, Spec: parse[v1alpha1.Spec](spec)}
}

func configured(config string) string {
	return `{sourceType: grpc, image: example.invalid/catalog:v1, grpcPodConfig: ` + config + `}`
}

func build(g Gomega, source *v1alpha1.CatalogSource, in catalog.PodInput) *corev1.Pod {
	pod, err := catalog.Pod(source, in)
	g.Expect(err).NotTo(HaveOccurred())
	return pod
}

func TestPlainPod(t *testing.T) {
	g := NewWithT(t)
	pod := build(g, addons(imageSpec), catalog.PodInput{})
	hashed := pod.Spec.DeepCopy()
	hashed.Containers[0].Lifecycle = nil
	text, _ := json.Marshal(hashed)
	sum := sha256.Sum224(text)
	g.Expect(pod.Labels).To(HaveKeyWithValue("olm.pod-spec-hash", "c0oY4WRqrEcuqQ0cssTT5pNL6BuggQ7shQZClk"), "under another hash, every stored Pod is replaced")
	g.Expect(yaml.Marshal(pod)).To(MatchYAML(`
metadata:
  namespace: market
  generateName: addons-
  labels: {olm.catalogSource: addons, olm.managed: "true", olm.pod-spec-hash: ` + new(big.Int).SetBytes(sum[:]).Text(62) + `}
  annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
  ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, name: addons, uid: "1", controller: true}]
spec:
  serviceAccountName: addons
  nodeSelector: {kubernetes.io/os: linux}
  securityContext: {runAsNonRoot: true, runAsUser: 1001, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: registry-server
    image: example.invalid/catalog:v1
    imagePullPolicy: Always
    ports: [{name: grpc, containerPort: 50051}]
    resources: {requests: {cpu: 10m, memory: 50Mi}}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext: {privileged: false, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: false}
    readinessProbe: {exec: {command: [grpc_health_probe, "-addr=:50051"]}, initialDelaySeconds: 5, timeoutSeconds: 5}
    livenessProbe: {exec: {command: [grpc_health_probe, "-addr=:50051"]}, initialDelaySeconds: 10, timeoutSeconds: 5}
    lifecycle: {preStop: {sleep: {seconds: 10}}}
    startupProbe: {exec: {command: [grpc_health_probe, "-addr=:50051"]}, periodSeconds: 10, failureThreshold: 15, timeoutSeconds: 5}
status: {}`))
}

func TestPodVariants(t *testing.T) {
	server := func(field string, want any) OmegaMatcher {
		return HaveField("Containers", ConsistOf(HaveField(field, want)))
	}
	legacy := And(HaveField("SecurityContext", BeNil()), server("SecurityContext", &corev1.SecurityContext{ReadOnlyRootFilesystem: new(false)}))
	restricted := HaveField("SecurityContext.RunAsNonRoot", new(true))
	native := corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: 50051}}
	hashes := map[string]string{}
	for name, c := range map[string]struct {
		spec, priority string
		in             catalog.PodInput
		want           OmegaMatcher
	}{
		"digest":   {spec: `{sourceType: grpc, image: a@sha256:1}`, want: server("ImagePullPolicy", corev1.PullIfNotPresent)},
		"selector": {spec: configured(`{nodeSelector: {a: b}}`), want: HaveField("NodeSelector", map[string]string{"a": "b"})},
		"cleared":  {spec: configured(`{nodeSelector: {}}`), want: HaveField("NodeSelector", BeEmpty())},
		"placement": {spec: configured(`{tolerations: [{key: a}], affinity: {podAffinity: {}}}`), want: And(HaveField("NodeSelector", HaveLen(1)),
			HaveField("Tolerations", []corev1.Toleration{{Key: "a"}}), HaveField("Affinity.PodAffinity", Not(BeNil())))},
		"priority":                {spec: configured(`{priorityClassName: a}`), want: HaveField("PriorityClassName", "a")},
		"annotation wins":         {spec: configured(`{priorityClassName: a}`), priority: "b", want: HaveField("PriorityClassName", "b")},
		"annotation alone":        {spec: imageSpec, priority: "c", want: HaveField("PriorityClassName", "c")},
		"legacy":                  {spec: configured(`{securityContextConfig: legacy}`), want: legacy},
		"legacy by default":       {spec: `{sourceType: grpc, image: a}`, in: catalog.PodInput{DefaultSecurity: v1alpha1.Legacy}, want: legacy},
		"restricted all the same": {spec: configured(`{securityContextConfig: restricted}`), in: catalog.PodInput{DefaultSecurity: v1alpha1.Legacy}, want: restricted},
		"assigned user": {spec: imageSpec, in: catalog.PodInput{PodOptions: catalog.PodOptions{RunAsUser: new(int64(0))}},
			want: And(restricted, HaveField("SecurityContext.RunAsUser", BeNil()))},
		"native probes": {spec: imageSpec, in: catalog.PodInput{PodOptions: catalog.PodOptions{NativeProbes: true}},
			want: And(server("StartupProbe.ProbeHandler", native), server("ReadinessProbe.ProbeHandler", native), server("LivenessProbe.ProbeHandler", native))},
		"memory": {spec: configured(`{memoryTarget: 100M}`), want: And(server("Env", []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: "100000000"}}),
			server("Resources", BeComparableTo(parse[corev1.ResourceRequirements](`{requests: {cpu: 10m, memory: 100M}}`))))},
		"pull secrets": {spec: imageSpec, in: catalog.PodInput{PullSecrets: []corev1.LocalObjectReference{{Name: "a"}}}, want: HaveField("ImagePullSecrets", HaveLen(1))},
		"ConfigMap": {spec: `{sourceType: internal, configMap: content, grpcPodConfig: {priorityClassName: a, extractContent: {catalogDir: /a}}}`, in: catalog.PodInput{PodOptions: images()},
			want: And(server("Name", "configmap-registry-server"), server("Image", images().ConfigMapServerImage), server("LivenessProbe.InitialDelaySeconds", int32(5)),
				server("Command", []string{"configmap-server", "-c", "content", "-n", "market"}), HaveField("InitContainers", BeEmpty()),
				HaveField("ServiceAccountName", "addons-configmap-server"), HaveField("PriorityClassName", "a"))},
		"another ConfigMap": {spec: `{sourceType: internal, configMap: other, grpcPodConfig: {priorityClassName: a}}`, in: catalog.PodInput{PodOptions: images()},
			want: server("Command", ContainElement("other"))},
	} {
		t.Run(name, func(t *testing.T) {
			g, source := NewWithT(t), addons(c.spec)
			source.Annotations = map[string]string{"operatorframework.io/priorityclass": c.priority}
			pod := build(g, source, c.in)
			g.Expect(pod.Spec).To(c.want)
			g.Expect(hashes).NotTo(HaveKey(pod.Labels[hashLabel]))
			hashes[pod.Labels[hashLabel]] = name
		})
	}
}

func TestExtractedContent(t *testing.T) {
	const (
		utilities = `{name: utilities, mountPath: /utilities}`
		content   = `{name: catalog-content, mountPath: /extracted-catalog}`
	)
	for _, c := range []struct{ cache, copyArgs, serveArgs, mount, volume string }{
		{"/cache", `--cache.from=/cache, --cache.to=/extracted-catalog/cache`, `--cache-dir=/extracted-catalog/cache`, ``, ``},
		{"", ``, ``, `{name: tmpdir, mountPath: /tmp/}`, `{name: tmpdir, emptyDir: {}}`},
	} {
		g := NewWithT(t)
		spec := build(g, addons(configured(`{extractContent: {catalogDir: "/$(HOME)", cacheDir: "`+c.cache+`"}}`)), catalog.PodInput{PodOptions: images()}).Spec
		var got []corev1.Container
		for _, c := range append(spec.InitContainers, spec.Containers...) {
			g.Expect(c.SecurityContext).To(Equal(parse[*corev1.SecurityContext](`{privileged: false, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}`)))
			got = append(got, corev1.Container{Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Command: c.Command, Args: c.Args, VolumeMounts: c.VolumeMounts})
		}
		g.Expect(spec.Containers).To(HaveLen(1))
		g.Expect(spec.Volumes).To(Equal(parse[[]corev1.Volume](`[{name: utilities, emptyDir: {}}, {name: catalog-content, emptyDir: {}}, ` + c.volume + `]`)))
		g.Expect(got).To(BeComparableTo(parse[[]corev1.Container](`
- {name: extract-utilities, image: "example.invalid/utility:1", imagePullPolicy: Always, volumeMounts: [` + utilities + `],
   command: [cp], args: [/bin/copy-content, /utilities/copy-content]}
- {name: extract-content, image: "example.invalid/catalog:v1", imagePullPolicy: Always, volumeMounts: [` + utilities + `, ` + content + `],
   command: [/utilities/copy-content], args: ["--catalog.from=/$$(HOME)", --catalog.to=/extracted-catalog/catalog, ` + c.copyArgs + `]}
- {name: registry-server, image: "example.invalid/opm@sha256:1", imagePullPolicy: IfNotPresent, volumeMounts: [` + content + `, ` + c.mount + `],
   command: [/bin/opm], args: [serve, /extracted-catalog/catalog, ` + c.serveArgs + `]}`)))
	}
}

func TestPodSharesNothingWithItsArguments(t *testing.T) {
	g := NewWithT(t)
	arguments := func() (*v1alpha1.CatalogSource, catalog.PodInput) {
		source := addons(configured(`{nodeSelector: {a: b}, tolerations: [{key: a}], affinity: {podAffinity: {}}}`))
		source.Annotations = map[string]string{"note": "a"}
		return source, catalog.PodInput{
			Labels: map[string]string{"team": "a"}, PullSecrets: []corev1.LocalObjectReference{{Name: "a"}}, PodOptions: catalog.PodOptions{RunAsUser: new(int64(7))},
		}
	}
	source, in := arguments()
	pod := build(g, source, in)
	g.Expect(pod.Labels).To(HaveKeyWithValue("team", "a"))
	g.Expect(pod.Annotations).To(HaveKeyWithValue("note", "a"))
	pod.Labels["team"], pod.Annotations["note"], pod.Spec.NodeSelector["a"], pod.Spec.Tolerations[0].Key, pod.Spec.ImagePullSecrets[0].Name = "x", "x", "x", "x", "x"
	pod.Spec.Affinity.PodAffinity, *pod.Spec.SecurityContext.RunAsUser = nil, 8
	wantSource, wantIn := arguments()
	g.Expect(source).To(Equal(wantSource))
	g.Expect(in).To(Equal(wantIn))

	source.Annotations, in.Labels = nil, nil
	g.Expect(build(g, source, in).Labels[hashLabel]).To(Equal(pod.Labels[hashLabel]), "metadata is not hashed")
}

func TestPodErrors(t *testing.T) {
	for spec, want := range map[string]string{
		addressSpec:   "SpecInvalidError: .*no Pod",
		configMapSpec: "RegistryServerError: .*ConfigMapServerImage",
		configured(`{extractContent: {catalogDir: /a}}`): "RegistryServerError: .*OPMImage",
		configured(`{securityContextConfig: Legacy}`):    "SpecInvalidError: .*securityContextConfig",
	} {
		_, err := catalog.Pod(addons(spec), catalog.PodInput{})
		NewWithT(t).Expect(err).To(And(BeAssignableToTypeOf(&catalog.Error{}), MatchError(MatchRegexp(want))))
	}
}
