package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/internal/invalid"
)

const (
	everywhere = "" // as a namespace
	read       = "get list watch"
	// localFlag marks one that names this machine's files, and so is not passed on to the pod.
	localFlag = "local"
)

// installation is a controller as it runs in a cluster.
type installation struct {
	name, namespace, image string
	runAsUser              int64
	withCRD                bool

	crd       *unstructured.Unstructured
	rules     map[string][]*rbac.PolicyRuleApplyConfiguration // by namespace
	pod       *core.PodSpecApplyConfiguration
	container *core.ContainerApplyConfiguration
}

// allow takes verbs and resources as lists of words. With names it covers only those objects.
func (i *installation) allow(namespace, verbs, group, resources string, names ...string) {
	rule := rbac.PolicyRule().WithVerbs(strings.Fields(verbs)...).WithAPIGroups(group).WithResources(strings.Fields(resources)...).WithResourceNames(names...)
	if !slices.ContainsFunc(i.rules[namespace], func(other *rbac.PolicyRuleApplyConfiguration) bool { return reflect.DeepEqual(rule, other) }) {
		i.rules[namespace] = append(i.rules[namespace], rule)
	}
}

// allowLease is in two rules, since a right to create cannot name its object.
func (i *installation) allowLease(key client.ObjectKey) {
	i.allow(key.Namespace, "create", "coordination.k8s.io", "leases")
	i.allow(key.Namespace, "get watch update", "coordination.k8s.io", "leases", key.Name)
}

func newManifestCommand(name string, c companion) *cobra.Command {
	i := &installation{
		rules: map[string][]*rbac.PolicyRuleApplyConfiguration{}, pod: core.PodSpec(), container: core.Container().WithArgs(name, "start"),
	}
	passed := pflag.NewFlagSet("", pflag.ContinueOnError)
	cmd := &cobra.Command{
		Use: "manifest", Short: "Print a Deployment that runs start with these flags, and the least rights that it needs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := c.controllers(&rest.Config{}); err != nil {
				return err
			}
			passed.VisitAll(i.pass)
			if err := c.describe(i); err != nil {
				return err
			}
			i.name = cmp.Or(i.name, "netop-"+name)
			return i.print(cmd.OutOrStdout())
		},
	}
	c.addFlags(passed)
	flags := cmd.Flags()
	flags.AddFlagSet(passed)
	flags.StringVar(&i.image, "image", "", "`image` that has this program (required)")
	flags.StringVar(&i.name, "name", "", "`name` of the Deployment and its roles; each installation needs its own (default netop-"+name+")")
	flags.StringVar(&i.namespace, "namespace", "", "existing `namespace` to run in (default: a new one, with the same name)")
	flags.Int64Var(&i.runAsUser, "run-as-user", 0, "`UID` of the pod, such as 1001, for a cluster that does not assign one as OpenShift does")
	if own, ok := c.(interface {
		addManifestFlags(*pflag.FlagSet, *installation)
	}); ok {
		own.addManifestFlags(flags, i)
	}
	return cmd
}

// pass gives the pod a flag that was set.
func (i *installation) pass(flag *pflag.Flag) {
	if _, local := flag.Annotations[localFlag]; local || !flag.Changed {
		return
	}
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		i.container.WithArgs("--" + flag.Name + "=" + strings.ReplaceAll(value, "$", "$$")) // the kubelet expands $(NAME)
	}
}

func (i *installation) print(out io.Writer) error {
	var problems invalid.Problems
	problems.Require(i.image != "", "--image is required")
	problems.Require(len(validation.IsValidUserID(i.runAsUser)) == 0, "--run-as-user %d is not a UID", i.runAsUser)
	problems.Valid("--name", i.name, validation.IsDNS1123Label)
	var objects []any
	if i.withCRD {
		objects = append(objects, i.crd)
	}
	if i.namespace == "" {
		i.namespace = i.name
		objects = append(objects, core.Namespace(i.name).WithLabels(map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	} else {
		problems.Valid("--namespace", i.namespace, validation.IsDNS1123Label)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	for _, object := range slices.Concat(objects, i.rights(), []any{i.deployment()}) {
		text, err := yaml.Marshal(object)
		if err == nil {
			_, err = fmt.Fprintf(out, "---\n%s", text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (i *installation) rights() []any {
	// The API server decides who may read the metrics.
	i.allow(everywhere, "create", "authentication.k8s.io", "tokenreviews")
	i.allow(everywhere, "create", "authorization.k8s.io", "subjectaccessreviews")
	i.allow(metav1.NamespaceSystem, "get", "", "configmaps", "extension-apiserver-authentication")

	objects := []any{core.ServiceAccount(i.name, i.namespace)}
	account := rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(i.namespace).WithName(i.name)
	for _, namespace := range slices.Sorted(maps.Keys(i.rules)) {
		role := rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithName(i.name)
		if rules := i.rules[namespace]; namespace == everywhere {
			objects = append(objects, rbac.ClusterRole(i.name).WithRules(rules...),
				rbac.ClusterRoleBinding(i.name).WithRoleRef(role.WithKind("ClusterRole")).WithSubjects(account))
		} else {
			objects = append(objects, rbac.Role(i.name, namespace).WithRules(rules...),
				rbac.RoleBinding(i.name, namespace).WithRoleRef(role.WithKind("Role")).WithSubjects(account))
		}
	}
	return objects
}

func (i *installation) deployment() *apps.DeploymentApplyConfiguration {
	probe := func(path string) *core.ProbeApplyConfiguration {
		return core.Probe().WithTimeoutSeconds(5).WithHTTPGet(core.HTTPGetAction().WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromString("https")).WithPath(path))
	}
	security := core.PodSecurityContext().WithRunAsNonRoot(true).WithSeccompProfile(core.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))
	if i.runAsUser != 0 {
		security.WithRunAsUser(i.runAsUser)
	}
	labels := map[string]string{"app.kubernetes.io/name": i.name}
	return apps.Deployment(i.name, i.namespace).WithLabels(labels).WithSpec(apps.DeploymentSpec().
		WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(i.pod.
			WithServiceAccountName(i.name).
			WithNodeSelector(map[string]string{corev1.LabelOSStable: "linux"}).
			WithSecurityContext(security).
			WithVolumes(core.Volume().WithName("serving-cert").WithSecret(core.SecretVolumeSource().WithSecretName(i.name + "-serving-cert").WithOptional(true))).
			WithContainers(confined(i.container).
				WithName("controller").
				WithImage(i.image).
				WithCommand(program).
				WithPorts(core.ContainerPort().WithName("https").WithContainerPort(port)).
				WithReadinessProbe(probe("/readyz")).
				WithLivenessProbe(probe("/livez")).
				WithVolumeMounts(core.VolumeMount().WithName("serving-cert").WithMountPath(certDir).WithReadOnly(true))))))
}

func confined(container *core.ContainerApplyConfiguration) *core.ContainerApplyConfiguration {
	return container.
		WithResources(core.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("50Mi"),
		})).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(core.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(core.Capabilities().WithDrop("ALL")))
}
