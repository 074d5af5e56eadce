package observe_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/observe"
)

// oldRelease is the last that has cloud flags.
const oldRelease = "4.15.9"

const folder = "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/"

var (
	managedSource = client.ObjectKey{Namespace: managed, Name: "kube-cloud-config"}
	usersSource   = client.ObjectKey{Namespace: users, Name: "cloud"}
	errBroken     = errors.New("broken")
)

func cloudOptions() observe.CloudProviderOptions {
	return observe.CloudProviderOptions{Namespace: operand, NamePath: []string{"name"}, ConfigPath: []string{"file"}, FeatureGates: observe.ReleaseGates(oldRelease)}
}

// scene is a cluster in memory, since a real one refuses half the platforms of the tables.
type scene struct {
	client.Reader

	infrastructure configv1.Infrastructure
	gates          *configv1.FeatureGateDetails
	// What reading each returns besides.
	infrastructureErr, gatesErr, managedErr, syncErr error

	skip     bool
	existing config

	rules  []observe.Rule
	events []string
}

var errAbsent = apierrors.NewNotFound(schema.GroupResource{}, "")

// on is a platform with a managed cloud config, whose gates are retired.
func on(platform configv1.PlatformType) *scene {
	s := &scene{gates: &configv1.FeatureGateDetails{Version: oldRelease}}
	s.infrastructure.Status = configv1.InfrastructureStatus{Platform: platform, PlatformStatus: &configv1.PlatformStatus{Type: platform}}
	return s
}

func (s *scene) with(edit func(*scene)) *scene { edit(s); return s }

func (s *scene) status(edit func(*configv1.PlatformStatus)) *scene {
	edit(s.infrastructure.Status.PlatformStatus)
	return s
}

func (s *scene) newField(platform configv1.PlatformType) *scene {
	return s.status(func(status *configv1.PlatformStatus) { status.Type = platform })
}

func (s *scene) gate(name configv1.FeatureGateName, enabled bool) *scene {
	list := map[bool]*[]configv1.FeatureGateAttributes{true: &s.gates.Enabled, false: &s.gates.Disabled}[enabled]
	*list = append(*list, configv1.FeatureGateAttributes{Name: name})
	return s
}

func (s *scene) usersConfig(key string) *scene {
	s.infrastructure.Spec.CloudConfig = configv1.ConfigMapFileReference{Name: usersSource.Name, Key: key}
	return s
}

func (s *scene) noManagedConfig() *scene { return s.with(func(s *scene) { s.managedErr = errAbsent }) }

func (s *scene) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if key == managedSource {
		object.SetNamespace(key.Namespace)
		object.SetName(key.Name)
		return s.managedErr
	}
	reflect.ValueOf(object).Elem().Set(reflect.ValueOf(s.infrastructure))
	return s.infrastructureErr
}

func (s *scene) SyncSecret(observe.Rule) error { return errBroken }

func (s *scene) SyncConfigMap(rule observe.Rule) error {
	if s.syncErr == nil {
		s.rules = append(s.rules, rule)
	}
	return s.syncErr
}

func (s *scene) observe() (config, error) {
	options := cloudOptions()
	options.SkipExternal = s.skip
	options.FeatureGates = func(context.Context, client.Reader) (*configv1.FeatureGateDetails, error) { return s.gates, s.gatesErr }
	observer, err := observe.CloudProvider(options)
	Expect(err).NotTo(HaveOccurred())
	s.rules, s.events = nil, nil
	return observer(context.Background(), observe.Inputs{Reader: s, Sync: s, Event: func(eventType, reason, _ string) {
		s.events = append(s.events, eventType+" "+reason)
	}}, s.existing)
}

func values(name, file string) config {
	want := config{}
	if name != "" {
		want["name"] = []any{name}
	}
	if file != "" {
		want["file"] = []any{folder + file}
	}
	return want
}

func externalManager(status *configv1.PlatformStatus) {
	status.External = &configv1.ExternalPlatformStatus{CloudControllerManager: configv1.CloudControllerManagerStatus{State: configv1.CloudControllerManagerExternal}}
}

var _ = Describe("CloudProvider", func() {
	const (
		changed = "Normal ObserveCloudProviderNamesChanges"
		unknown = "Warning ObserveCloudProvidersFailed"
		warning = "Warning ObserveCloudProviderNames"
	)
	platforms := []TableEntry{
		Entry("AWS whose fields disagree", on("AWS").newField("None"), "", true, false),
		Entry("VSphere whose fields disagree", on("VSphere").newField("None"), "", true, false),
		Entry("Azure Stack", on("Azure").gate("ExternalCloudProvider", false).status(func(s *configv1.PlatformStatus) {
			s.Azure = &configv1.AzurePlatformStatus{CloudName: configv1.AzureStackCloud}
		}), "external", true, false),
		Entry("External with its own manager", on("External").status(externalManager), "external", false, false),
		Entry("External with its own gate", on("External").status(externalManager).gate("ExternalCloudProvider", false).gate("ExternalCloudProviderExternal", true), "external", false, false),
		Entry("External with the gate off", on("External").status(externalManager).gate("ExternalCloudProviderExternal", false), "", false, false),
		Entry("External without a manager", on("External"), "", false, false),
		Entry("no old field, on AWS", on("").newField("AWS"), "external", false, true),
	}
	for platform, name := range map[configv1.PlatformType]string{"Azure": "azure", "GCP": "gce"} {
		own := configv1.FeatureGateName("ExternalCloudProvider" + platform)
		platforms = append(platforms,
			Entry(name+" with both gates retired", on(platform), "external", true, false),
			Entry(name+" with the general gate", on(platform).gate("ExternalCloudProvider", true).gate(own, false), "external", true, false),
			Entry(name+" with its own gate", on(platform).gate("ExternalCloudProvider", false).gate(own, true), "external", true, false),
			Entry(name+" with its own gate off", on(platform).gate(own, false), name, true, false),
			Entry(name+" with another's gate", on(platform).gate("ExternalCloudProvider", false).gate("ExternalCloudProviderExternal", true), name, true, false))
	}
	each := func(name string, usesConfig, warns bool, types ...configv1.PlatformType) {
		for _, platform := range types {
			platforms = append(platforms, Entry(fmt.Sprintf("%q", platform), on(platform).gate("ExternalCloudProvider", name == ""), name, usesConfig, warns))
		}
	}
	each("external", true, false, "AWS", "VSphere")
	each("external", false, false, "AlibabaCloud", "IBMCloud", "KubeVirt", "Nutanix", "OpenStack", "PowerVS")
	each("", false, false, "BareMetal", "Libvirt", "None", "oVirt")
	each("", false, true, "", "EquinixMetal", "Unheard")

	DescribeTable("names the provider of", func(s *scene, name string, usesConfig, warns bool) {
		file := map[bool]string{true: "cloud.conf"}[usesConfig]
		Expect(s.observe()).To(Equal(values(name, file)))
		if warns {
			Expect(s.events).To(ContainElement(unknown))
		} else {
			Expect(s.events).NotTo(ContainElement(unknown))
		}
		if s.skip = true; name == "external" {
			name = ""
		}
		Expect(s.observe()).To(Equal(values(name, file)))
	}, platforms)

	DescribeTable("copies the configuration", func(s *scene, source client.ObjectKey, file string, events ...string) {
		Expect(s.observe()).To(Equal(values("external", file)))
		Expect(s.rules).To(Equal([]observe.Rule{{Destination: client.ObjectKey{Namespace: operand, Name: "cloud-config"}, Source: source}}))
		Expect(s.events).To(HaveExactElements(events))
	},
		Entry("not where none is used", on("OpenStack").usersConfig("k"), client.ObjectKey{}, ""),
		Entry("from the managed one first", on("AWS").usersConfig("k"), managedSource, "cloud.conf", changed),
		Entry("from the user's, whether or not it exists", on("AWS").noManagedConfig().usersConfig("k"), usersSource, "k", changed),
		Entry("not when there is neither", on("AWS").noManagedConfig(), client.ObjectKey{}, ""),
		Entry("silently when it is unchanged", on("AWS").with(func(s *scene) { s.existing = values("", "cloud.conf") }), managedSource, "cloud.conf"),
		Entry("silently when it is removed", on("AWS").noManagedConfig().with(func(s *scene) { s.existing = values("", "k") }), client.ObjectKey{}, ""),
	)

	DescribeTable("leaves the values and the rule as they were", func(edit func(*scene), fails bool, events ...string) {
		s := on("AWS").with(edit)
		s.existing = values("old", "old")
		s.existing["another's"] = true
		observed, err := s.observe()
		Expect(observed).To(Equal(values("old", "old")))
		Expect(err != nil).To(Equal(fails), "%v", err)
		Expect(s.events).To(HaveExactElements(events))
		Expect(s.rules).To(BeEmpty())
	},
		Entry("before the gates are known", func(s *scene) { s.gates, s.infrastructureErr = nil, errAbsent }, false),
		Entry("without an Infrastructure", func(s *scene) { s.infrastructureErr, s.gatesErr = errAbsent, errBroken }, true, warning),
		Entry("when that cannot be read", func(s *scene) { s.infrastructureErr = errBroken }, true),
		Entry("without a platformStatus", func(s *scene) { s.infrastructure.Status.PlatformStatus = nil }, true, warning),
		Entry("when the gates cannot be read", func(s *scene) { s.gates, s.gatesErr = nil, errBroken }, true, warning),
		Entry("when the managed ConfigMap cannot be read, on any platform", func(s *scene) { *s = *on("None"); s.managedErr = errBroken }, true),
		Entry("when the user's has no key", func(s *scene) { s.noManagedConfig().usersConfig("") }, true),
		Entry("when the syncer refuses", func(s *scene) { s.syncErr = errBroken }, true),
	)

	DescribeTable("returns nothing, and has the copy deleted, in release", func(version string) {
		s := on("AWS").with(func(s *scene) {
			s.gates.Version, s.existing, s.infrastructureErr = version, values("external", "cloud.conf"), errBroken
		})
		Expect(s.observe()).To(BeEmpty())
		Expect(s.rules).To(Equal([]observe.Rule{{Destination: client.ObjectKey{Namespace: operand, Name: "cloud-config"}}}))
	}, Entry(nil, "4.16.0-rc.1"), Entry(nil, "4.22.0"), Entry(nil, "5.0.0"), Entry(nil, "0.0.1-snapshot"), Entry(nil, ""))

	It("gives today's release no flag that the real programs refuse, as they do an old one's", func(ctx SpecContext) {
		flags := func(version string) (all []string) {
			for _, platform := range []configv1.PlatformType{"AWS", "Azure", "GCP", "VSphere", "OpenStack", "External", "None"} {
				s := on(platform).status(externalManager).with(func(s *scene) { s.gates.Version = version })
				for key, value := range must(s.observe()) {
					all = append(all, fmt.Sprint(map[string]string{"name": "--cloud-provider=", "file": "--cloud-config="}[key], value.([]any)[0]))
				}
			}
			return slices.Compact(slices.Sorted(slices.Values(all)))
		}
		try := func(program string, flags ...string) string {
			output, _ := exec.CommandContext(ctx, must(envtest.Binary(ctx, program)), append(flags, "--version")...).CombinedOutput()
			return string(output)
		}
		for _, program := range []string{"kube-apiserver", "kube-controller-manager"} {
			Expect(try(program, flags("4.22.0")...)).To(HavePrefix("Kubernetes v1."))
		}
		Expect(flags(oldRelease)).To(HaveLen(2))
		for _, flag := range flags(oldRelease) {
			Expect(try("kube-apiserver", flag)).To(ContainSubstring("unknown flag"))
		}
	})

	It("replaces a stored path that is not a list of strings, and says so", func() {
		s := on("AWS").with(func(s *scene) { s.existing = config{"file": "text"} })
		observed, err := s.observe()
		Expect(err).To(MatchError(ContainSubstring("file was not a list")))
		Expect(observed).To(Equal(values("external", "cloud.conf")))
		Expect(s.events).To(ConsistOf(changed))
		Expect(s.rules).To(HaveLen(1))
	})

	DescribeTable("refuses paths", func(name, file []string) {
		options := cloudOptions()
		options.NamePath, options.ConfigPath = name, file
		Expect(observe.CloudProvider(options)).Error().To(MatchError(ContainSubstring("NamePath")))
	}, Entry("that are empty", nil, []string{"a"}), Entry("that are equal", []string{"a"}, []string{"a"}), Entry("that are nested", []string{"a", "b"}, []string{"a"}))

	It("has the copy follow a change of source, drift and removal", func(ctx SpecContext) {
		target, _ := connect()
		syncer, err := observe.NewSyncer(observe.SyncerOptions{Target: target, Namespaces: []string{users, managed, operand}})
		Expect(err).NotTo(HaveOccurred())
		observer, err := observe.CloudProvider(cloudOptions())
		Expect(err).NotTo(HaveOccurred())
		controller, err := observe.New(observe.Options{Target: target, Observers: []observe.Observer{observer}, Sync: syncer})
		Expect(err).NotTo(HaveOccurred())
		run(syncer)
		stop := run(controller)
		copied, infrastructure := get[corev1.ConfigMap](operand, "cloud-config"), &configv1.Infrastructure{ObjectMeta: named("", "cluster")}

		By("naming a ConfigMap that does not exist yet")
		patch(ctx, infrastructure, `{"spec":{"cloudConfig":{"name":"cloud","key":"config"}}}`)
		Eventually(ctx, observedConfig).Should(MatchJSON(`{"name":["external"],"file":["` + folder + `config"]}`))
		Expect(gone(copied)(ctx)).To(BeTrue())
		theUsers := &corev1.ConfigMap{ObjectMeta: named(users, "cloud"), Data: text{"config": "the user's"}}
		create(ctx, theUsers)
		Eventually(ctx, copied).Should(HaveField("Data", theUsers.Data))

		By("a managed one taking its place")
		theManaged := &corev1.ConfigMap{ObjectMeta: named(managed, managedSource.Name), Data: text{"cloud.conf": "managed"}}
		create(ctx, theManaged)
		Eventually(ctx, copied).Should(HaveField("Data", theManaged.Data))
		Eventually(ctx, observedConfig).Should(ContainSubstring(folder + "cloud.conf"))

		By("editing and deleting the copy")
		theCopy := &corev1.ConfigMap{ObjectMeta: named(operand, "cloud-config")}
		patch(ctx, theCopy, `{"data":{"cloud.conf":"edited","extra":"x"}}`)
		Eventually(ctx, copied).Should(HaveField("Data", theManaged.Data))
		Expect(cluster.Client.Delete(ctx, theCopy)).To(Succeed())
		Eventually(ctx, copied).Should(HaveField("Data", theManaged.Data))

		By("removing one source, and then the name of the other")
		Expect(cluster.Client.Delete(ctx, theManaged)).To(Succeed())
		Eventually(ctx, copied).Should(HaveField("Data", theUsers.Data))
		patch(ctx, infrastructure, `{"spec":{"cloudConfig":null}}`)
		Eventually(ctx, gone(copied)).Should(BeTrue())
		Eventually(ctx, observedConfig).Should(MatchJSON(`{"name":["external"]}`))

		By("updating to a release without these flags")
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(managed, managedSource.Name), Data: text{"cloud.conf": "managed"}})
		Eventually(ctx, copied).Should(HaveField("Data", theManaged.Data))
		stop()
		options := cloudOptions()
		options.FeatureGates = observe.ReleaseGates("4.22.0")
		run(must(observe.New(observe.Options{Target: target, Observers: []observe.Observer{must(observe.CloudProvider(options))}, Sync: syncer})))
		Eventually(ctx, gone(copied)).Should(BeTrue())
		Eventually(ctx, observedConfig).Should(MatchJSON(`{}`))
		Eventually(ctx, conditions).Should(ConsistOf(HavePrefix("ConfigObservationDegraded=False"), HavePrefix("ResourceSyncControllerDegraded=False")))
	})
})
