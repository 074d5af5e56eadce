package nspolicy_test

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/internal/translate"
	"example.com/netop/nspolicy/v1alpha1"
)

// The world is small, so that random flows often fall on either side of a rule.

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "") }

func some[T any](t *rapid.T, draw func(*rapid.T) T) []T {
	if list := rapid.SliceOfN(rapid.Custom(draw), 0, 3).Draw(t, ""); len(list) > 0 {
		return list
	}
	return oneOf(t, nil, []T{})
}

func servicesIn(home string) map[string]*corev1.Service {
	services := map[string]*corev1.Service{}
	for name, spec := range map[string]string{
		"web":      `{selector: {app: web}, ports: [{name: a, protocol: TCP, port: 80, targetPort: 81}, {name: b, protocol: UDP, port: 82, targetPort: dns}]}`,
		"front":    `{selector: {app: web, tier: ""}, ports: [{protocol: SCTP, port: 80, targetPort: 80}]}`,
		"manual":   `{ports: [{protocol: TCP, port: 80, targetPort: 80}]}`,
		"portless": `{clusterIP: None, selector: {app: db}}`,
		"external": `{type: ExternalName, externalName: example.com, selector: {app: db}}`,
	} {
		services[name] = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: name}, Spec: parse[corev1.ServiceSpec](spec)}
	}
	return services
}

func specs(home string) *rapid.Generator[v1alpha1.Spec] {
	peer := func(t *rapid.T) v1alpha1.Peer {
		switch oneOf(t, "service", "namespace", "v4", "v6") {
		case "service":
			return v1alpha1.Peer{Service: &v1alpha1.ServicePeer{Namespace: oneOf(t, home, home, "other"), Name: oneOf(t, "web", "front", "manual", "portless", "external", "absent")}}
		case "namespace":
			return v1alpha1.Peer{Namespace: &v1alpha1.NamespacePeer{Name: oneOf(t, home, "other")}}
		case "v4":
			except := some(t, func(t *rapid.T) string { return oneOf(t, "10.0.1.0/24", "10.0.1.7/24", "10.0.0.1/32") })
			return v1alpha1.Peer{IPBlock: &v1alpha1.IPBlock{CIDR: oneOf(t, "0.0.0.0/0", "10.0.0.0/8", "10.0.9.9/16"), Except: except}}
		default:
			return v1alpha1.Peer{IPBlock: &v1alpha1.IPBlock{CIDR: oneOf(t, "::/0", "FD00:0::5/48"), Except: oneOf(t, nil, []string{"fd00:0:0:1::/64"})}}
		}
	}
	port := func(t *rapid.T) v1alpha1.Port {
		p := v1alpha1.Port{Protocol: oneOf[corev1.Protocol](t, "", "TCP", "UDP", "SCTP")}
		if text := oneOf(t, "80", "81", "82", "dns", "http", ""); text != "" {
			p.Port = new(intstr.Parse(text))
			if p.Port.Type == intstr.Int && oneOf(t, false, true) {
				p.EndPort = new(p.Port.IntVal + oneOf[int32](t, 0, 1, 2))
			}
		}
		return p
	}
	return rapid.Custom(func(t *rapid.T) v1alpha1.Spec {
		return v1alpha1.Spec{
			PolicyTypes: oneOf[[]networkingv1.PolicyType](t, nil, nil, []networkingv1.PolicyType{"Egress", "Ingress"}, []networkingv1.PolicyType{"Ingress"}, []networkingv1.PolicyType{"Egress"}),
			Ingress: some(t, func(t *rapid.T) v1alpha1.IngressRule {
				return v1alpha1.IngressRule{From: some(t, peer), Ports: some(t, port)}
			}),
			Egress: some(t, func(t *rapid.T) v1alpha1.EgressRule {
				return v1alpha1.EgressRule{To: some(t, peer), Ports: some(t, port)}
			}),
		}
	})
}

// agree judges seeded flows in all three ways, and counts the verdicts.
func agree(home string, spec v1alpha1.Spec, services map[string]*corev1.Service, kubernetes networkingv1.NetworkPolicySpec, calico any, flows []flow, verdicts map[bool]int) error {
	text, err := json.Marshal(calico)
	if err != nil {
		return err
	}
	stored := parse[calicoSpec](string(text))
	for _, f := range flows {
		want, byKubernetes, byCalico := sourceAllows(spec, services, f), kubernetesAllows(kubernetes, f), calicoAllows(stored, f)
		if verdicts[want]++; byKubernetes != want || byCalico != want {
			written, _ := json.Marshal(spec)
			return fmt.Errorf("in %s, %+v: the source says %t, Kubernetes %t, Calico %t\n%s\n%s", home, f, want, byKubernetes, byCalico, written, text)
		}
	}
	return nil
}

func flows(home string, seed int) []flow {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) flow {
		return flow{
			Direction: oneOf[networkingv1.PolicyType](t, "Ingress", "Egress"),
			Namespace: oneOf(t, home, home, "other", "third", ""),
			Labels:    oneOf(t, map[string]string{"app": "web"}, map[string]string{"app": "web", "tier": ""}, map[string]string{"app": "db"}, nil),
			Address:   oneOf(t, "10.0.0.1", "10.0.0.2", "10.0.1.1", "10.1.0.1", "192.0.2.1", "fd00::1", "fd00:0:0:1::1", "2001:db8::1"),
			Protocol:  oneOf[corev1.Protocol](t, "TCP", "UDP", "SCTP", "ICMP"),
			Port:      oneOf(t, 80, 81, 82, 83, 79, 85),
			PortName:  oneOf(t, "", "dns", "http"),
		}
	}), 500, 500).Example(seed)
}

func TestTranslationsAgreeWithTheirSource(t *testing.T) {
	const home = "home"
	g, services, verdicts, tried := NewWithT(t), servicesIn(home), map[bool]int{}, flows(home, 1)
	world := translate.Cluster{NamespaceLabel: corev1.LabelMetadataName, Service: func(key types.NamespacedName) *corev1.Service {
		if key.Namespace != home {
			return nil
		}
		return services[key.Name]
	}}
	for seed := range 1000 {
		spec := specs(home).Example(seed)
		kubernetes, _ := world.Kubernetes(spec)
		g.Expect(agree(home, spec, services, kubernetes, translate.Calico(kubernetes, 1000), tried, verdicts)).To(Succeed(), "seed %d", seed)
	}
	t.Logf("%d flows allowed, %d denied", verdicts[true], verdicts[false])
	g.Expect(verdicts).To(HaveLen(2))
	g.Expect(verdicts).To(HaveEach(BeNumerically(">", 100_000)))
}

var _ = It("stores random policies in both back ends so that they agree with their sources", func(ctx SpecContext) {
	services, tried := servicesIn(namespace), flows(namespace, 2)
	for _, s := range services {
		create(ctx, s.DeepCopy())
	}
	policies := make([]*v1alpha1.NamespaceNetworkPolicy, 30)
	for seed := range policies {
		policies[seed] = &v1alpha1.NamespaceNetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("seed-", seed)}, Spec: specs(namespace).Example(seed)}
		create(ctx, policies[seed].DeepCopy())
	}
	controllers := []*running{start(nspolicy.Options{}), start(nspolicy.Options{Calico: &nspolicy.Calico{}})}
	for _, policy := range policies {
		Eventually(ctx, exists(networkPolicy(policy.Name))).Should(BeTrue())
		Eventually(ctx, exists(calicoPolicy(policy.Name))).Should(BeTrue())
		kubernetes, _ := current(networkPolicy(policy.Name))(ctx)
		calico, _ := current(calicoPolicy(policy.Name))(ctx)
		Expect(agree(namespace, policy.Spec, services, kubernetes.Spec, calico.Object["spec"], tried, map[bool]int{})).To(Succeed())
	}
	for _, controller := range controllers {
		controller.lookAtEverything(Default)
	}
	Expect(count(requests("networkpolicies", "update"))()).To(BeZero(), "what is stored is what was sent")
})
