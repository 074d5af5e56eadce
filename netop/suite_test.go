package netop_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	. "example.com/netop/internal/testing/operatortest"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestNetop(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "netop")
}

const (
	operatorNamespace = "openshift-network-operator"
	ovnNamespace      = "openshift-ovn-kubernetes"
)

// These name objects. Live and Get copy them.
var (
	multus         = DaemonSet("openshift-multus", "multus")
	ovnConfig      = ConfigMap(ovnNamespace, "ovnkube-config")
	appliedRecord  = ConfigMap(operatorNamespace, "applied-cluster")
	operatorConfig = &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	clusterConfig  = &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
)

func startCluster(ctx context.Context, options envtest.Options) *envtest.Cluster {
	GinkgoHelper()
	suite.SkipIfShort(GinkgoT())
	cluster, err := envtest.Start(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	return cluster
}

func eventuallyStatus(ctx context.Context, cluster *envtest.Cluster) AsyncAssertion {
	return Eventually(ctx, Status).WithArguments(cluster)
}

func heapInUse() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
