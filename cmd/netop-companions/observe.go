package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/marks"
	"example.com/netop/observe"
)

type observeFlags struct {
	apiVersion, kind, resource string
	operator                   client.ObjectKey
	conditionPrefix            string
	configMaps, secrets        []string
	cloud                      observe.CloudProviderOptions
	namePath, configPath       string

	copies []copyRule
}

type copyRule struct {
	observe.Rule

	resource string
}

func (f *observeFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.kind, "operator-kind", "", "`kind` of the operator object, which gets the result and the conditions (required)")
	flags.StringVar(&f.apiVersion, "operator-api-version", "operator.openshift.io/v1", "its `apiVersion`")
	flags.StringVar(&f.operator.Name, "operator-name", marks.Singleton, "its `name`")
	flags.StringVar(&f.operator.Namespace, "operator-namespace", "", "its `namespace`, if it has one")
	flags.StringVar(&f.conditionPrefix, "condition-prefix", "", "`word` before ConfigObservationDegraded")
	flags.StringSliceVar(&f.configMaps, "copy-configmap", nil, "keep a copy, given as `namespace/source=namespace/copy`; may be repeated")
	flags.StringSliceVar(&f.secrets, "copy-secret", nil, "keep a copy, given as `namespace/source=namespace/copy`; may be repeated")
	flags.StringVar(&f.cloud.Namespace, "cloud-namespace", "", "observe the cloud provider, and keep the copy of its configuration in this `namespace`")
	flags.StringVar(&f.namePath, "cloud-name-path", "extendedArguments.cloud-provider", "`path` of the provider's name in spec.observedConfig")
	flags.StringVar(&f.configPath, "cloud-config-path", "extendedArguments.cloud-config", "`path` of the name of its file")
	flags.BoolVar(&f.cloud.SkipExternal, "cloud-skip-external", false, `leave the name unset where it would be "external"`)
}

func (f *observeFlags) addManifestFlags(flags *pflag.FlagSet, _ *installation) {
	flags.StringVar(&f.resource, "operator-resource", "", "`plural` of the operator object's kind, if that does not follow from its name")
}

func (f *observeFlags) operatorKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(f.apiVersion, f.kind)
}

func (f *observeFlags) parse() error {
	var problems invalid.Problems
	problems.Require(f.kind != "", "--operator-kind is required")
	problems.Require(f.operatorKind().Version != "", "--operator-api-version %q is not GROUP/VERSION", f.apiVersion)
	problems.Require(f.cloud.Namespace != "" || len(f.configMaps)+len(f.secrets) > 0, "there is nothing to do without --cloud-namespace, --copy-configmap or --copy-secret")
	if f.cloud.Namespace != "" {
		problems.Valid("--cloud-namespace", f.cloud.Namespace, validation.IsDNS1123Label)
	}
	f.cloud.NamePath, f.cloud.ConfigPath = strings.Split(f.namePath, "."), strings.Split(f.configPath, ".")
	problems.Require(!slices.Contains(slices.Concat(f.cloud.NamePath, f.cloud.ConfigPath), ""), "--cloud-name-path or --cloud-config-path has an empty key")
	add := func(kind string, rules []string) {
		for _, text := range rules {
			from, to, _ := strings.Cut(text, "=")
			source, sourceErr := parseKey("copy-"+kind, from)
			destination, destinationErr := parseKey("copy-"+kind, to)
			problems = append(problems, sourceErr, destinationErr)
			problems.Require(!slices.ContainsFunc(f.copies, func(c copyRule) bool { return c.resource == kind+"s" && c.Destination == destination }),
				"--copy-%s: %s is the copy of two sources", kind, to)
			f.copies = append(f.copies, copyRule{observe.Rule{Source: source, Destination: destination}, kind + "s"})
		}
	}
	add("configmap", f.configMaps)
	add("secret", f.secrets)
	return errors.Join(problems...)
}

func (f *observeFlags) controllers(config *rest.Config) ([]controller, error) {
	if err := f.parse(); err != nil {
		return nil, err
	}
	target := observe.Target{Config: config, Operator: kube.Unstructured(f.operatorKind(), f.operator.Namespace, f.operator.Name)}
	syncer, err := f.syncer(target)
	if err != nil || f.cloud.Namespace == "" {
		return []controller{syncer}, err
	}
	f.cloud.FeatureGates = clusterGates
	cloud, cloudErr := observe.CloudProvider(f.cloud)
	live, liveErr := kube.Connect(config)
	if err := errors.Join(cloudErr, liveErr); err != nil {
		return nil, err
	}
	observer, err := observe.New(observe.Options{
		Target: target, Sync: syncer, ConditionPrefix: f.conditionPrefix, Events: recorder{live}, Observers: []observe.Observer{cloud, f.keepOthers},
	})
	return []controller{syncer, observer}, err
}

func (f *observeFlags) syncer(target observe.Target) (*observe.Syncer, error) {
	namespaces := []string{marks.ConfigNamespace, marks.ManagedConfigNamespace, f.cloud.Namespace}
	for _, c := range f.copies {
		namespaces = append(namespaces, c.Source.Namespace, c.Destination.Namespace)
	}
	syncer, err := observe.NewSyncer(observe.SyncerOptions{Target: target, Namespaces: namespaces})
	if err != nil {
		return nil, err
	}
	for _, c := range f.copies {
		if c.resource == "secrets" {
			err = errors.Join(err, syncer.SyncSecret(c.Rule))
		} else {
			err = errors.Join(err, syncer.SyncConfigMap(c.Rule))
		}
	}
	return syncer, err
}

// keepOthers returns what the operator's own observers have stored, which the controller would otherwise remove.
func (f *observeFlags) keepOthers(_ context.Context, _ observe.Inputs, existing observe.Config) (observe.Config, error) {
	unstructured.RemoveNestedField(existing, f.cloud.NamePath...)
	unstructured.RemoveNestedField(existing, f.cloud.ConfigPath...)
	return existing, nil
}

// clusterGates are those of the release that the cluster has, or is on its way to.
func clusterGates(ctx context.Context, reader client.Reader) (*configv1.FeatureGateDetails, error) {
	cv := &configv1.ClusterVersion{}
	if err := reader.Get(ctx, client.ObjectKey{Name: "version"}, cv); err != nil {
		return nil, fmt.Errorf("reading the cluster's release: %w", err)
	}
	return observe.ReleaseGates(cv.Status.Desired.Version)(ctx, reader)
}

// recorder loses an event that it cannot write, which the controller has logged too.
type recorder struct{ live client.Client }

func (r recorder) Eventf(regarding, _ runtime.Object, eventType, reason, _, note string, args ...any) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	object := regarding.(client.Object) //nolint:forcetypeassert // the operator object
	about := corev1.ObjectReference{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
	about.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	if err := r.live.Create(ctx, kube.Event("netop-observe", about, eventType, reason, fmt.Sprintf(note, args...), time.Now())); err != nil {
		slog.Error("could not record an event", "err", err)
	}
}

func (f *observeFlags) describe(i *installation) error {
	kind, home := f.operatorKind(), f.operator.Namespace
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	resource := cmp.Or(f.resource, guessed.Resource)
	allowLease := func(condition string) {
		i.allowLease(lease.KeyFor(home, "observe", kind.GroupKind().String(), f.operator.Name, condition))
	}
	allowCopy := func(resource string, key client.ObjectKey) {
		i.allow(key.Namespace, "create", "", resource)
		i.allow(key.Namespace, read+" update delete", "", resource, key.Name)
	}
	i.allow(home, read, kind.Group, resource, f.operator.Name)
	i.allow(home, "patch", kind.Group, resource+"/status", f.operator.Name)
	allowLease("ResourceSyncController")
	for _, c := range f.copies {
		i.allow(c.Source.Namespace, read, "", c.resource, c.Source.Name)
		allowCopy(c.resource, c.Destination)
	}
	if f.cloud.Namespace == "" {
		return nil
	}
	allowLease(f.conditionPrefix + "ConfigObservation")
	i.allow(home, "update", kind.Group, resource, f.operator.Name)
	i.allow(cmp.Or(home, metav1.NamespaceDefault), "create", "", "events")
	i.allow(everywhere, read, configv1.GroupName, "clusterversions", "version")
	i.allow(everywhere, read, configv1.GroupName, "featuregates infrastructures", marks.Singleton)
	i.allow(marks.ConfigNamespace, read, "", "configmaps") // the Infrastructure names which
	i.allow(marks.ManagedConfigNamespace, read, "", "configmaps", "kube-cloud-config")
	allowCopy("configmaps", client.ObjectKey{Namespace: f.cloud.Namespace, Name: "cloud-config"})
	return nil
}
