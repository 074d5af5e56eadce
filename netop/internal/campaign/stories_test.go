package campaign

import (
	"context"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/marks"
	"example.com/netop"
	"example.com/netop/internal/testing/operatortest"
)

// story is the life of one cluster. Its steps build on each other, since an install costs more than all the rest.
type story struct {
	name   string
	hosted bool
	// sampled stories are run by a plain go test too.
	sampled bool
	cluster envtest.Options
	// operator adjusts the options of each operator that is started.
	operator func(*netop.Options)
	// slow are further workloads that roll out only when the run lets them.
	slow []workloadKey
	// settings reads what users have configured, for the rules.
	settings func(context.Context, client.Reader) ([]string, error)
	// rules are checked besides the usual ones.
	rules []rule
	steps []step
	// epilogue gets the cluster of the undisturbed run once that is over.
	epilogue func(t *testing.T, r *run, last outcome)
}

// step is one change, which is followed until the cluster has settled.
type step struct {
	name string
	// release, if set, replaces the operator with one of that version.
	release string
	// users are objects that a user creates first. They must outlast the story.
	users []*unstructured.Unstructured
	// act is what the administrator does. It is repeated until it succeeds.
	act func(context.Context, *envtest.Cluster) error
	// changes are the aspects of the network that act asks to change.
	changes []aspect
	// lossy steps are also played while the objects that a pass reads back are lost.
	lossy bool
}

func stories() []story { return []story{standalone(), hosted(), migration(), liveMigration()} }

func standalone() story {
	// A spec that fell back to the defaults must show.
	configured := operatorConfig()
	configured.Object["spec"] = map[string]any{"defaultNetwork": map[string]any{"ovnKubernetesConfig": map[string]any{"ipv4": map[string]any{"internalJoinSubnet": "100.99.0.0/16"}}}}
	return story{name: "standalone", sampled: true, cluster: envtest.Options{Objects: []client.Object{configured}}, epilogue: catchBrokenOperators, steps: []step{
		install(),
		upgrade(),
		{name: "MTU migration", changes: []aspect{mtu}, lossy: true,
			act: editOperator(`{"migration":{"mtu":{"network":{"from":1400,"to":1300},"machine":{"to":1500}}}}`)},
		{name: "MTU migrated", changes: []aspect{mtu}, lossy: true, act: editOperator(`{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1300}}}`)},
		dualStack(),
		ipsecOn(),
		ipsecOff(),
		addFeatures(),
		removeFeatures(),
	}}
}

func hosted() story {
	return story{name: "hosted", hosted: true, cluster: envtest.Options{Platform: configv1.AWSPlatformType}, steps: []step{install(), upgrade()}}
}

func install() step { return step{name: "install", release: "4.22.0"} }
func upgrade() step { return step{name: "upgrade", release: "4.22.1", lossy: true} }

func dualStack() step {
	return step{name: "dual stack", changes: []aspect{ranges}, act: editCluster(`{"serviceNetwork":["172.30.0.0/16","fd02::/112"],
		"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}]}`)}
}

func ipsecOn() step {
	return step{name: "IPsec on", changes: []aspect{ipsecMode}, lossy: true, act: editOperator(operatortest.OVN(`{"ipsecConfig":{"mode":"Full"}}`))}
}

func ipsecOff() step {
	return step{name: "IPsec off", changes: []aspect{ipsecMode}, lossy: true, act: editOperator(operatortest.OVN(`{"ipsecConfig":{"mode":"Disabled"}}`))}
}

func addFeatures() step {
	return step{name: "features on", act: editOperator(`{"useMultiNetworkPolicy":true,"additionalRoutingCapabilities":{"providers":["FRR"]},
		"additionalNetworks":[{"name":"extra","namespace":"default","type":"SimpleMacvlan"}]}`)}
}

func removeFeatures() step {
	policy := operatortest.Object("k8s.cni.cncf.io/v1beta1", "MultiNetworkPolicy", "default", "users")
	policy.Object["spec"] = map[string]any{"podSelector": map[string]any{}}
	return step{
		name: "features off",
		users: []*unstructured.Unstructured{
			policy,
			operatortest.Object("frrk8s.metallb.io/v1beta1", "FRRConfiguration", "openshift-frr-k8s", "users"),
			attachment("default"),
		},
		act: editOperator(`{"useMultiNetworkPolicy":false,"additionalRoutingCapabilities":null,"additionalNetworks":null,"disableNetworkDiagnostics":true}`),
	}
}

func attachment(namespace string) *unstructured.Unstructured {
	return operatortest.Object("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", namespace, "users")
}

// editOperator merges JSON into the spec of Network.operator.
func editOperator(spec string) func(context.Context, *envtest.Cluster) error {
	return patch(operatorConfig(), `{"spec":`+spec+`}`)
}

// editCluster merges JSON into the spec of Network.config.
func editCluster(spec string) func(context.Context, *envtest.Cluster) error {
	return patch(clusterConfig(), `{"spec":`+spec+`}`)
}

func clusterConfig() *unstructured.Unstructured {
	return operatortest.Object("config.openshift.io/v1", "Network", "", marks.Singleton)
}

func operatorConfig() *unstructured.Unstructured {
	return operatortest.Object("operator.openshift.io/v1", "Network", "", marks.Singleton)
}

func patch(object *unstructured.Unstructured, body string) func(context.Context, *envtest.Cluster) error {
	return func(ctx context.Context, cluster *envtest.Cluster) error {
		return cluster.Client.Patch(ctx, object.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(body)), client.FieldOwner("kubectl-patch"))
	}
}
