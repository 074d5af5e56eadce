package fleet_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/replay"
)

var _ = It("The benchmark's copies answer as their original does, keep their own state, and refuse what is not routine", func(ctx SpecContext) {
	host, err := replay.Start(ctx, replay.Options{
		Guest: aws.Kubeconfig(), Management: management.Kubeconfig(), Namespace: aws.Namespace,
		Routine: func(_, name string) bool { return name == "routine" },
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(host.Stop)
	connect := func(kubeconfig []byte, err error) client.WithWatch {
		Expect(err).NotTo(HaveOccurred())
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		config.QPS = -1
		c, err := client.NewWithWatch(config, client.Options{Scheme: aws.Client.Scheme()})
		Expect(err).NotTo(HaveOccurred())
		return c
	}
	first, second, front := connect(host.Add("copy-1")), connect(host.Add("copy-2")), connect(host.Management, nil)

	By("reading each form, with selectors")
	namespaces := corev1.SchemeGroupVersion.WithKind("Namespace")
	for list, option := range map[client.ObjectList]client.ListOption{
		&corev1.NamespaceList{}:           client.MatchingLabels{corev1.LabelMetadataName: "default"},
		kube.MetadataList(namespaces):     client.MatchingFields{"status.phase": "Active", "metadata.name": "default"},
		kube.UnstructuredList(namespaces): client.MatchingFields{"metadata.name": "kube-system"},
		&configv1.ClusterVersionList{}:    client.Limit(1),
	} {
		original := list.DeepCopyObject().(client.ObjectList)
		Expect(aws.Client.List(ctx, original, option)).To(Succeed())
		Expect(first.List(ctx, list, option)).To(Succeed())
		list.SetResourceVersion(original.GetResourceVersion())
		Expect(list).To(And(HaveField("Items", HaveLen(1)), BeComparableTo(original)))
	}

	By("paging through the management cluster")
	var found []string
	for page, more := (&corev1.ConfigMapList{}), true; more; more = page.Continue != "" {
		Expect(front.List(ctx, page, client.MatchingFields{"metadata.name": "root-ca"}, client.Limit(1), client.Continue(page.Continue))).To(Succeed())
		for _, item := range page.Items {
			found = append(found, item.Namespace)
		}
	}
	Expect(found).To(ContainElements("copy-1", "copy-2", aws.Namespace, calico.Namespace))

	By("writing")
	stream, err := first.Watch(ctx, &corev1.ConfigMapList{}, client.MatchingFields{"metadata.name": "routine"})
	Expect(err).NotTo(HaveOccurred())
	defer stream.Stop()
	routine := ConfigMap(metav1.NamespaceDefault, "routine")
	Expect(first.Create(ctx, routine)).To(Succeed())
	Eventually(ctx, stream.ResultChan()).Should(Receive(HaveField("Type", watch.Added)))
	Expect(second.Get(ctx, client.ObjectKeyFromObject(routine), routine)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	Expect(first.Create(ctx, ConfigMap(metav1.NamespaceDefault, "other"))).NotTo(Succeed())
	Expect(front.Delete(ctx, ConfigMap("copy-2", "root-ca"))).NotTo(Succeed())
	Expect(host.Refused()).To(Equal(map[string]int{"POST configmaps other": 1, "DELETE configmaps root-ca": 1}))
})
