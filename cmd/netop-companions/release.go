package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
	"example.com/netop/release"
)

const payloadUsage = "`directory` of the release, with manifests and release-manifests"

type releaseFlags struct {
	options release.Options
	payload string
	later   []string
}

func (f *releaseFlags) addFlags(flags *pflag.FlagSet) {
	o := &f.options
	flags.StringVar(&f.payload, "payload", "", payloadUsage+", which is installed first and says whose signatures to trust (required)")
	flags.Lookup("payload").Annotations = map[string][]string{localFlag: nil}
	flags.StringVar(&o.Image, "release-image", "", "`image` that this payload is from (required)")
	flags.StringVar(&o.Upstream, "upstream", "", "`URL` of the update graph while spec.upstream is unset")
	flags.BoolVar(&o.CreateClusterVersion, "create-cluster-version", false, "make the ClusterVersion whenever there is none")
	flags.BoolVar(&o.NoAdminGates, "no-admin-gates", false, "the payloads have no ConfigMaps admin-gates and admin-acks")
	addProfileFlags(flags, &o.Profile, &o.ExcludeID)
}

func addProfileFlags(flags *pflag.FlagSet, profile, excludeID *string) {
	flags.StringVar(profile, "profile", "", "cluster `profile` (default self-managed-high-availability)")
	flags.StringVar(excludeID, "exclude-id", "", "drop the manifests annotated exclude.release.openshift.io/`ID`")
}

func (f *releaseFlags) addManifestFlags(flags *pflag.FlagSet, _ *installation) {
	flags.StringArrayVar(&f.later, "later-payload", nil, "`directory` of a release to update to, whose kinds are allowed too; may be repeated")
}

// openFolder names the folder if it is missing, which the errors of its files do not.
func openFolder(folder string) (fs.FS, error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", folder)
	}
	return os.DirFS(folder), nil
}

func (f *releaseFlags) controllers(config *rest.Config) (_ []controller, err error) {
	if f.payload == "" || f.options.Image == "" {
		return nil, errors.New("--payload and --release-image are required")
	}
	if f.options.Payload, err = openFolder(f.payload); err != nil {
		return nil, fmt.Errorf("--payload: %w", err)
	}
	f.options.Config = config
	operator, err := release.New(f.options)
	return []controller{operator}, err
}

// describe has no Role, since an install begins before its namespaces exist.
func (f *releaseFlags) describe(i *installation) error {
	if err := f.allowPayloads(i); err != nil {
		return err
	}
	i.allow(everywhere, read, configv1.GroupName, "clusterversions", "version")
	i.allow(everywhere, "update", configv1.GroupName, "clusterversions/status", "version")
	if f.options.CreateClusterVersion {
		i.allow(everywhere, "create", configv1.GroupName, "clusterversions")
	}
	i.allow(everywhere, read, configv1.GroupName, "clusteroperators")
	i.allow(everywhere, "update", configv1.GroupName, "clusteroperators/status")
	i.allow(everywhere, read, configv1.GroupName, "apiservers featuregates infrastructures proxies", marks.Singleton)
	i.allow(everywhere, read, "apiextensions.k8s.io", "customresourcedefinitions")
	i.allow(everywhere, read, "apps", "deployments", "cluster-version-operator")
	i.allow(everywhere, read+" create", "", "configmaps")
	i.allow(everywhere, "update", "", "configmaps", "signatures-managed")
	i.allow(everywhere, "get", "", "secrets", "pull-secret")
	i.allow(everywhere, "create", "", "events namespaces")
	i.allowLease(client.ObjectKey{Name: "version"})

	mount := core.VolumeMount().WithName("payload").WithMountPath("/payload")
	i.container.WithArgs("--payload=/payload").WithVolumeMounts(mount)
	i.pod.WithTerminationGracePeriodSeconds(130).
		WithVolumes(core.Volume().WithName("payload").WithEmptyDir(core.EmptyDirVolumeSource())).
		WithInitContainers(confined(core.Container()).
			WithName("payload").
			WithImage(f.options.Image).
			WithCommand("cp", "-rf", "/manifests", "/release-manifests", "/payload").
			WithVolumeMounts(mount))
	return nil
}

func (f *releaseFlags) allowPayloads(i *installation) error {
	groups := map[string]sets.Set[string]{}
	for _, folder := range append([]string{f.payload}, f.later...) {
		graph, err := tasksOf(folder, release.TaskOptions{Profile: f.options.Profile})
		if err != nil {
			return err
		}
		for _, resource := range graph.Resources {
			groups[resource.Group] = groups[resource.Group].Union(sets.New(resource.Resource))
		}
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		i.allow(everywhere, "get list create patch delete", group, strings.Join(sets.List(groups[group]), " "))
		if group == "apps" || group == "batch" { // workloads are awaited
			i.allow(everywhere, "watch", group, strings.Join(sets.List(groups[group]), " "))
		}
	}
	if groups[rbacv1.GroupName] != nil { // or it could grant no right that it lacks
		i.allow(everywhere, "bind escalate", rbacv1.GroupName, "clusterroles roles")
	}
	return nil
}

func tasksOf(folder string, options release.TaskOptions) (release.TaskGraph, error) {
	tree, err := openFolder(folder)
	if err != nil {
		return release.TaskGraph{}, err
	}
	graph, err := release.Tasks(tree, options)
	if err != nil {
		return graph, fmt.Errorf("%s: %w", folder, err)
	}
	return graph, nil
}
