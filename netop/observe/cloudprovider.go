package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/internal/marks"
)

const (
	cloudConfigCopy    = "cloud-config"
	cloudConfigFolder  = "/etc/kubernetes/static-pod-resources/configmaps/" + cloudConfigCopy + "/"
	managedCloudConfig = "kube-cloud-config"
	cloudEvent         = "ObserveCloudProviderNames"
)

// FeatureGates returns the cluster's gates with the version of their release, or nil while they are not known yet.
type FeatureGates func(context.Context, client.Reader) (*configv1.FeatureGateDetails, error)

// ReleaseGates reads the gates that FeatureGate/cluster lists for a release.
func ReleaseGates(version string) FeatureGates {
	return func(ctx context.Context, reader client.Reader) (*configv1.FeatureGateDetails, error) {
		gates, err := kube.Find[configv1.FeatureGate](ctx, reader, "", marks.Singleton)
		if gates == nil {
			return nil, err
		}
		for _, details := range gates.Status.FeatureGates {
			if details.Version == version {
				return &details, nil
			}
		}
		return nil, nil
	}
}

// CloudProviderOptions configure [CloudProvider]. All but SkipExternal are required.
type CloudProviderOptions struct {
	// Namespace gets a copy of the provider's configuration, as ConfigMap cloud-config.
	Namespace string
	// NamePath and ConfigPath are where the values of --cloud-provider and
	// --cloud-config go, each as a list of one string.
	NamePath, ConfigPath []string
	// SkipExternal leaves the name unset where it would be "external".
	SkipExternal bool
	FeatureGates FeatureGates
}

// CloudProvider returns an observer of the cloud provider's name and configuration
// file. Only releases before 4.16, by the version of the feature gates, have those:
// for any other it returns nothing, and has the copy deleted. Its syncer must allow
// openshift-config, openshift-config-managed and the options' namespace.
func CloudProvider(options CloudProviderOptions) (_ Observer, err error) {
	defer invalid.Options("observe", &err)
	name, file := slices.Clone(options.NamePath), slices.Clone(options.ConfigPath)
	switch shared := min(len(name), len(file)); {
	case options.Namespace == "" || options.FeatureGates == nil || shared == 0:
		return nil, errors.New("CloudProviderOptions.Namespace, NamePath, ConfigPath and FeatureGates are required")
	case slices.Equal(name[:shared], file[:shared]):
		return nil, fmt.Errorf("CloudProviderOptions.NamePath %q and ConfigPath %q: neither may lie within the other", name, file)
	}
	options.NamePath, options.ConfigPath = name, file
	return func(ctx context.Context, in Inputs, existing Config) (Config, error) {
		observed, err := options.observe(ctx, in, existing)
		return Pruned(observed, name, file), err
	}, nil
}

func (o *CloudProviderOptions) observe(ctx context.Context, in Inputs, existing Config) (Config, error) {
	gates, gatesErr := o.FeatureGates(ctx, in.Reader)
	if gates == nil && gatesErr == nil {
		return existing, nil
	}
	copied := Rule{Destination: client.ObjectKey{Namespace: o.Namespace, Name: cloudConfigCopy}}
	if gatesErr == nil && !hasCloudFlags(gates.Version) {
		return Config{}, in.Sync.SyncConfigMap(copied)
	}
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, in.Reader, "", marks.Singleton)
	switch {
	case err != nil:
		return existing, err
	case infrastructure == nil:
		in.Event(corev1.EventTypeWarning, cloudEvent, "Infrastructure/cluster does not exist")
		return existing, errors.New("the object Infrastructure/cluster does not exist")
	case gatesErr != nil:
		err = fmt.Errorf("reading the feature gates: %w", gatesErr)
	case infrastructure.Status.PlatformStatus == nil:
		err = errors.New("status.platformStatus of Infrastructure/cluster is not set")
	}
	if err != nil {
		in.Event(corev1.EventTypeWarning, cloudEvent, "Cannot tell whether the cloud provider is external: "+err.Error())
		return existing, err
	}

	platform := infrastructure.Status.Platform //nolint:staticcheck // in-tree names follow the old field
	name, known := inTreeName(platform)
	if !known {
		in.Event(corev1.EventTypeWarning, "ObserveCloudProvidersFailed", fmt.Sprintf("status.platform of Infrastructure/cluster is %q, which is no known platform", platform))
	}
	source, file, err := cloudConfigSource(ctx, in.Reader, infrastructure.Spec.CloudConfig, name != "")
	if err == nil {
		copied.Source = source
		err = in.Sync.SyncConfigMap(copied)
	}
	if err != nil {
		return existing, err
	}

	observed := Config{}
	switch external := isExternal(infrastructure.Status.PlatformStatus, gates); {
	case external && !o.SkipExternal:
		setAt(observed, o.NamePath, []string{"external"})
	case !external && name != "" && !alwaysExternal(platform): // Kubernetes exits on a provider that it no longer has
		setAt(observed, o.NamePath, []string{name})
	}
	if file == "" {
		return observed, nil
	}
	setAt(observed, o.ConfigPath, []string{file})
	before, _, err := unstructured.NestedStringSlice(Pruned(existing, o.ConfigPath), o.ConfigPath...)
	if err != nil {
		err = fmt.Errorf("the stored value of %s was not a list of strings", strings.Join(o.ConfigPath, "."))
	}
	if !slices.Equal(before, []string{file}) {
		in.Event(corev1.EventTypeNormal, cloudEvent+"Changes", "The cloud provider's configuration file is now "+file)
	}
	return observed, err
}

// hasCloudFlags is false for what is no release, such as a development build: today's kube-apiserver exits on either flag.
func hasCloudFlags(release string) bool {
	version, err := semver.ParseTolerant(release)
	return err == nil && version.Major == 4 && version.Minor < 16
}

// inTreeName is empty for a platform without an in-tree provider, which then has no configuration file either.
func inTreeName(platform configv1.PlatformType) (name string, known bool) {
	switch platform {
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.VSpherePlatformType:
		return strings.ToLower(string(platform)), true
	case configv1.GCPPlatformType:
		return "gce", true
	case configv1.ExternalPlatformType, configv1.BareMetalPlatformType, configv1.LibvirtPlatformType, configv1.NonePlatformType, configv1.OvirtPlatformType:
		return "", true
	}
	return "", alwaysExternal(platform)
}

func alwaysExternal(platform configv1.PlatformType) bool {
	return slices.Contains([]configv1.PlatformType{
		configv1.AWSPlatformType, configv1.VSpherePlatformType, configv1.AlibabaCloudPlatformType, configv1.IBMCloudPlatformType,
		configv1.KubevirtPlatformType, configv1.NutanixPlatformType, configv1.OpenStackPlatformType, configv1.PowerVSPlatformType,
	}, platform)
}

func isExternal(platform *configv1.PlatformStatus, gates *configv1.FeatureGateDetails) bool {
	ours := func(gate configv1.FeatureGateAttributes) bool {
		return gate.Name == "ExternalCloudProvider" || string(gate.Name) == "ExternalCloudProvider"+string(platform.Type)
	}
	// Releases that list neither gate have retired them, in the on position.
	gate := slices.ContainsFunc(gates.Enabled, ours) || !slices.ContainsFunc(gates.Disabled, ours)
	switch platform.Type {
	case configv1.AzurePlatformType:
		return gate || platform.Azure != nil && platform.Azure.CloudName == configv1.AzureStackCloud
	case configv1.GCPPlatformType:
		return gate
	case configv1.ExternalPlatformType:
		return gate && platform.External != nil && platform.External.CloudControllerManager.State == configv1.CloudControllerManagerExternal
	}
	return alwaysExternal(platform.Type)
}

// cloudConfigSource returns zero values if there is nothing to copy.
func cloudConfigSource(ctx context.Context, reader client.Reader, users configv1.ConfigMapFileReference, used bool) (source client.ObjectKey, file string, err error) {
	managed, err := kube.Find[corev1.ConfigMap](ctx, reader, marks.ManagedConfigNamespace, managedCloudConfig)
	switch {
	case err != nil || !used || managed == nil && users.Name == "":
		return source, "", err
	case managed != nil:
		return client.ObjectKeyFromObject(managed), cloudConfigFolder + "cloud.conf", nil
	case users.Key == "":
		return source, "", fmt.Errorf("spec.cloudConfig of Infrastructure/cluster names ConfigMap %q, but no key", users.Name)
	}
	return client.ObjectKey{Namespace: marks.ConfigNamespace, Name: users.Name}, cloudConfigFolder + users.Key, nil
}
