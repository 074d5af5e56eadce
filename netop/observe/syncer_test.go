package observe_test

import (
	"context"
	"errors"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/observe"
)

type (
	text   = map[string]string
	binary = map[string][]byte
)

func gone[T any](read func(context.Context) (T, error)) func(context.Context) bool {
	return func(ctx context.Context) bool {
		_, err := read(ctx)
		return apierrors.IsNotFound(err)
	}
}

func create(ctx context.Context, objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	}
}

var _ = Describe("Syncer", func() {
	const healthy = "ResourceSyncControllerDegraded=False AsExpected: "
	var (
		syncer     *observe.Syncer
		connection *envtest.Connection
		rule       observe.Rule
		configMap  = get[corev1.ConfigMap](operand, "copy")
		secret     = get[corev1.Secret](operand, "copy")
	)
	BeforeEach(func() {
		var target observe.Target
		target, connection = connect()
		var err error
		syncer, err = observe.NewSyncer(observe.SyncerOptions{Target: target, Namespaces: []string{users, operand}})
		Expect(err).NotTo(HaveOccurred())
		run(syncer)
		rule = observe.Rule{Destination: client.ObjectKey{Namespace: operand, Name: "copy"}, Source: client.ObjectKey{Namespace: users, Name: "source"}}
	})
	// awaitRuns returns once a whole run has begun and ended.
	awaitRuns := func() {
		GinkgoHelper()
		var runs atomic.Int32
		probe := observe.Rule{Destination: client.ObjectKey{Namespace: operand, Name: "probe"}, Precondition: func(context.Context, client.Reader) (bool, error) {
			runs.Add(1)
			return false, nil
		}}
		Eventually(func() (int32, error) { return runs.Load(), syncer.SyncSecret(probe) }).Should(BeNumerically(">", 1))
	}

	It("replaces data, merges metadata, keeps an injected bundle and then writes nothing", func(ctx SpecContext) {
		source := &corev1.ConfigMap{ObjectMeta: named(users, "source"), Data: text{"a": "1"}, BinaryData: binary{"b": {0xff}}}
		source.Labels, source.Annotations, source.Finalizers = text{"config.openshift.io/inject-trusted-cabundle": "true"}, text{"theirs": "x"}, []string{"example.com/hold"}
		existing := &corev1.ConfigMap{ObjectMeta: named(operand, "copy"), Data: text{"old": "1", "ca-bundle.crt": "injected"}}
		existing.Annotations = text{"ours": "y"}
		create(ctx, source, existing, &corev1.ConfigMap{ObjectMeta: named(operand, "unruled")})
		Expect(syncer.SyncConfigMap(rule)).To(Succeed())
		Eventually(ctx, configMap).Should(And(
			HaveField("Data", text{"a": "1", "ca-bundle.crt": "injected"}), HaveField("BinaryData", binary{"b": {0xff}}),
			HaveField("Annotations", text{"theirs": "x", "ours": "y"}), HaveField("Labels", source.Labels), HaveField("Finalizers", BeEmpty())))
		Eventually(ctx, conditions).Should(ConsistOf(healthy))
		connection.Reset()
		awaitRuns()
		Expect(connection.Writes()).To(BeEmpty())
		Expect(get[corev1.ConfigMap](operand, "unruled")(ctx)).NotTo(BeNil())
	})

	It("copies only the chosen keys, and deletes the copy once there is none", func(ctx SpecContext) {
		source := &corev1.Secret{ObjectMeta: named(users, "source"), Type: corev1.SecretTypeTLS, Data: binary{"tls.crt": []byte("public"), "tls.key": []byte("private")}}
		source.Annotations = text{corev1.LastAppliedConfigAnnotation: `{"stringData":{"tls.key":"private"}}`}
		create(ctx, source)
		rule.Keys = []string{"tls.crt", "absent"}
		Expect(syncer.SyncSecret(rule)).To(Succeed())
		Eventually(ctx, secret).Should(And(HaveField("Data", binary{"tls.crt": []byte("public")}), HaveField("Annotations", BeEmpty())))
		rule.Keys = []string{"absent"}
		Expect(syncer.SyncSecret(rule)).To(Succeed())
		Eventually(ctx, gone(secret)).Should(BeTrue())
	})

	DescribeTable("recreates what cannot be updated", func(ctx SpecContext, existing *corev1.Secret) {
		existing.ObjectMeta = named(operand, "copy")
		create(ctx, existing, &corev1.Secret{ObjectMeta: named(users, "source"), Data: binary{"k": []byte("new")}})
		Expect(syncer.SyncSecret(rule)).To(Succeed())
		Eventually(ctx, secret).Should(And(HaveField("Data", binary{"k": []byte("new")}), HaveField("Type", corev1.SecretTypeOpaque), HaveField("UID", Not(Equal(existing.UID)))))
	},
		Entry("a Secret of another type", &corev1.Secret{Type: "example.com/other"}),
		Entry("an immutable Secret", &corev1.Secret{Immutable: new(true), Data: binary{"k": []byte("old")}}),
	)

	It("recreates an immutable ConfigMap", func(ctx SpecContext) {
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(operand, "copy"), Immutable: new(true)}, &corev1.ConfigMap{ObjectMeta: named(users, "source"), Data: text{"k": "v"}})
		Expect(syncer.SyncConfigMap(rule)).To(Succeed())
		Eventually(ctx, configMap).Should(HaveField("Data", text{"k": "v"}))
	})

	It("waits for a service account's token, goes on with other rules, and copies it as Opaque", func(ctx SpecContext) {
		source := &corev1.Secret{ObjectMeta: named(users, "source"), Type: corev1.SecretTypeServiceAccountToken}
		source.Annotations = text{corev1.ServiceAccountNameKey: "robot", corev1.ServiceAccountUIDKey: "1", "kept": "x"}
		create(ctx, source, &corev1.Secret{ObjectMeta: named(users, "later")})
		Expect(syncer.SyncSecret(rule)).To(Succeed())
		Expect(syncer.SyncSecret(observe.Rule{Destination: client.ObjectKey{Namespace: operand, Name: "later"}, Source: client.ObjectKey{Namespace: users, Name: "later"}})).To(Succeed())
		Eventually(ctx, conditions).Should(ConsistOf("ResourceSyncControllerDegraded=True Error: Secret operand/copy: its source openshift-config/source has no token yet"))
		Eventually(ctx, get[corev1.Secret](operand, "later")).ShouldNot(BeNil())

		patch(ctx, source, `{"stringData":{"token":"t"}}`)
		Eventually(ctx, secret).Should(And(HaveField("Type", corev1.SecretTypeOpaque), HaveField("Annotations", text{"kept": "x"})))
		Eventually(ctx, conditions).Should(ConsistOf(healthy))
	})

	It("skips a rule whose precondition is false, and reports one that fails", func(ctx SpecContext) {
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(operand, "copy")})
		rule.Precondition = func(context.Context, client.Reader) (bool, error) { return false, nil }
		Expect(syncer.SyncConfigMap(rule)).To(Succeed())
		awaitRuns()
		rule.Precondition = func(context.Context, client.Reader) (bool, error) { return true, errors.New("cannot tell") }
		Expect(syncer.SyncConfigMap(rule)).To(Succeed())
		Eventually(ctx, conditions).Should(ConsistOf(HaveSuffix("ConfigMap operand/copy: cannot tell")))
		Expect(configMap(ctx)).NotTo(BeNil())
	})

	DescribeTable("rests while the operator is", func(ctx SpecContext, state string) {
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(operand, "copy")})
		Expect(syncer.SyncSecret(observe.Rule{Destination: rule.Destination, Precondition: func(context.Context, client.Reader) (bool, error) {
			return false, errors.New("still running")
		}})).To(Succeed())
		Eventually(ctx, conditions).Should(ConsistOf(HaveSuffix("still running")))
		patch(ctx, operatorObject(), `{"spec":{"managementState":"`+state+`"}}`)
		Eventually(ctx, conditions).Should(ConsistOf(healthy))
		Expect(syncer.SyncConfigMap(rule)).To(Succeed())
		Expect(configMap(ctx)).NotTo(BeNil())
		patch(ctx, operatorObject(), `{"spec":{"managementState":"Managed"}}`)
		Eventually(ctx, gone(configMap)).Should(BeTrue())
	}, Entry(nil, "Unmanaged"), Entry(nil, "Removed"))

	It("refuses a rule outside its namespaces, without a name, or onto itself", func() {
		outside := client.ObjectKey{Namespace: "kube-system", Name: "x"}
		Expect(syncer.SyncSecret(observe.Rule{Destination: outside})).To(MatchError(ContainSubstring(`"kube-system" of the destination`)))
		Expect(syncer.SyncSecret(observe.Rule{Destination: rule.Destination, Source: outside})).To(MatchError(ContainSubstring(`"kube-system" of the source`)))
		Expect(syncer.SyncSecret(observe.Rule{Destination: rule.Destination, Source: client.ObjectKey{Namespace: users}})).To(MatchError(ContainSubstring("the name")))
		Expect(syncer.SyncSecret(observe.Rule{Destination: rule.Source, Source: rule.Source})).To(MatchError(ContainSubstring("its own source")))
	})
})
