package fleet_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func TestFleet(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "hosted clusters and fleets")
}

const (
	// documentedRBAC has the roles that the embedding guide asks for.
	documentedRBAC = "../../examples/hypershift/rbac.yaml"
	fleetAccount   = "netop" // and its namespace, which holds the Leases
	mirrorPrefix   = "network.operator.openshift.io/"
)

// These check the specs' stand-ins against HyperShift's own files.
var (
	controlPlaneCRD = flag.String("hypershift-crd", "testdata/hostedcontrolplanes.yaml", "a file with HyperShift's CRD of HostedControlPlanes")
	operatorRole    = flag.String("hypershift-role", "", "a file with the Role that HyperShift gives its network operator for OVN-Kubernetes")
)

// guest is a hosted cluster, and the release that it is at.
type guest struct {
	*envtest.Guest

	version string
}

// The specs share these. Each leaves them installed, or fit to be.
var (
	management            *envtest.Management
	aws, kubevirt, calico *guest
)

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	management, err = envtest.StartManagement(ctx, envtest.Options{Files: []string{*controlPlaneCRD, documentedRBAC}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(management.Stop)

	var starting errgroup.Group
	start := func(name, version string, options envtest.Options) *guest {
		g := &guest{version: version}
		starting.Go(func() (err error) {
			g.Guest, err = startGuest(ctx, management, name, options)
			return err
		})
		return g
	}
	aws = start("aws", "4.22.0", envtest.Options{Platform: configv1.AWSPlatformType})
	kubevirt = start("kubevirt", "4.22.1", envtest.Options{Platform: configv1.KubevirtPlatformType, IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol}})
	calico = start("calico", "4.22.2", envtest.Options{Platform: configv1.AzurePlatformType, Network: &configv1.NetworkSpec{
		NetworkType: "Calico", ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.200.0.0/14", HostPrefix: 23}}, ServiceNetwork: []string{"172.31.0.0/16"},
	}})
	Expect(starting.Wait()).To(Succeed())

	// As HyperShift's config operator leaves it.
	network := Object("operator.openshift.io/v1", "Network", "", "cluster")
	network.Object["spec"] = map[string]any{
		"managementState": "Managed", "defaultNetwork": map[string]any{"ovnKubernetesConfig": map[string]any{"genevePort": int64(9880)}},
	}
	Expect(kubevirt.Client.Create(ctx, network, client.FieldOwner("hosted-cluster-config-operator"))).To(Succeed())
})

// startGuest also lets the fleet's account into the guest's namespace.
func startGuest(ctx context.Context, management *envtest.Management, name string, options envtest.Options) (*envtest.Guest, error) {
	guest, err := management.StartGuest(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return guest, management.Client.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: guest.Namespace, Name: fleetAccount},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: fleetAccount, Name: fleetAccount}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "netop-control-plane"},
	})
}

func hyperShiftSettings() render.HostedSettings {
	return render.HostedSettings{CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: "https://issuer.example.test"}
}

func nodesAPI() render.Endpoint { return render.Endpoint{Host: "api.example.test"} }

// operator returns the guest's, with a connection of its own to the management cluster.
func (g *guest) operator(upstairs *envtest.Connection, adjust ...func(*netop.Options)) *Operator {
	GinkgoHelper()
	return New(g.Cluster, append([]func(*netop.Options){Release(g.version), func(o *netop.Options) {
		o.APIServer = nodesAPI()
		o.Hosted = &netop.Hosted{Config: upstairs.Config, Namespace: g.Namespace, Name: g.Name, Settings: hyperShiftSettings()}
	}}, adjust...)...)
}

// member returns the guest's options as a member of a fleet.
func (g *guest) member(connection *envtest.Connection, shared *netop.Management) netop.Options {
	return netop.Options{
		Config: connection.Config, Release: rendertest.Release(g.version), Clock: g.Clock, APIServer: nodesAPI(),
		Hosted: &netop.Hosted{Shared: shared, Namespace: g.Namespace, Name: g.Name, Settings: hyperShiftSettings()},
	}
}

func (g *guest) status(ctx context.Context) ([]string, error) { return Status(ctx, g.Cluster) }

// mirrored is the HostedControlPlane's conditions, in the form of [Status].
func (g *guest) mirrored(ctx context.Context) (lines []string, err error) {
	plane, err := Get(ctx, management.Cluster, g.HostedControlPlane())
	if err != nil {
		return nil, err
	}
	var typed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(plane.Object, &typed)
	for _, c := range typed.Status.Conditions {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message), " :"))
	}
	return lines, err
}

func beHealthy() types.GomegaMatcher {
	return And(
		ContainElements(mirrorPrefix+"Available=True AsExpected", mirrorPrefix+"Progressing=False AsExpected", mirrorPrefix+"Degraded=False AsExpected"),
		Not(Show("NetworkOperatorAvailable")))
}

func (g *guest) settle(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, g.status).Should(BeSettledAt(g.version))
	Eventually(ctx, g.mirrored).Should(beHealthy())
}

// expectRepair deletes an object in the guest and one in the management cluster, and waits for both.
func (g *guest) expectRepair(ctx context.Context) {
	GinkgoHelper()
	for cluster, object := range map[*envtest.Cluster]client.Object{
		g.Cluster:          ConfigMap("openshift-multus", "multus-daemon-config"),
		management.Cluster: Object("v1", "Service", g.Namespace, "multus-admission-controller"),
	} {
		Expect(cluster.Client.Delete(ctx, object)).To(Succeed())
		Eventually(ctx, Exists).WithArguments(cluster, object).Should(BeTrue())
	}
}

// run starts a fleet until stop, or the end of the current node's scope.
func run(options fleet.Options) (_ *fleet.Fleet, stop func()) {
	GinkgoHelper()
	options.Logger, options.Waves.Soak = GinkgoLogr, time.Millisecond
	f, err := fleet.New(options)
	Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- f.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-done).To(Succeed())
	})
	DeferCleanup(stop)
	return f, stop
}

// share connects to the management cluster with the documented rights.
func share() (*netop.Management, *envtest.Connection) {
	GinkgoHelper()
	connection := management.ConnectAs(fleetAccount, fleetAccount)
	shared, err := netop.NewManagement(connection.Config)
	Expect(err).NotTo(HaveOccurred())
	return shared, connection
}
