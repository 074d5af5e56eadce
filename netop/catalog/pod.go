package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/netop/catalog/v1alpha1"
)

const serverContainer = "registry-server"

// PodInput is what a Pod depends on besides its source. The zero value will do for a plain image source.
type PodInput struct {
	PodOptions

	// Labels are added to the Pod's own.
	Labels map[string]string
	// PullSecrets are those of the Pod's ServiceAccount.
	PullSecrets []corev1.LocalObjectReference
	// ConfigMapVersion is the resourceVersion of a ConfigMap source's ConfigMap.
	ConfigMapVersion string
	// DefaultSecurity is for a source that names no securityContextConfig. Empty: restricted.
	DefaultSecurity v1alpha1.Security
}

// Pod returns the serving Pod of an image or ConfigMap source. It changes
// neither argument, and shares no memory with them. Its errors are of type [*Error].
func Pod(source *v1alpha1.CatalogSource, in PodInput) (*corev1.Pod, error) {
	from, err := validate(source)
	if err != nil {
		return nil, err
	}
	config := cmp.Or(source.Spec.GRPCPodConfig.DeepCopy(), &v1alpha1.PodConfig{})
	spec := corev1.PodSpec{
		ServiceAccountName: accountName(source, from),
		ImagePullSecrets:   slices.Clone(in.PullSecrets),
		NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
		Tolerations:        config.Tolerations,
		Affinity:           config.Affinity,
		PriorityClassName:  cmp.Or(source.Annotations[priorityClassAnnotation], *cmp.Or(config.PriorityClassName, new(""))),
	}
	if config.NodeSelector != nil {
		spec.NodeSelector = config.NodeSelector
	}
	if err := addContainers(&spec, source, from, config, in.PodOptions); err != nil {
		return nil, err
	}
	if cmp.Or(config.SecurityContextConfig, in.DefaultSecurity) != v1alpha1.Legacy {
		restrict(&spec, *cmp.Or(in.RunAsUser, new(int64(1001))))
	}
	own := labels.Set{sourceLabel: source.Name, managedLabel: "true", podHashLabel: hash(spec)}
	// Nodes send it new connections until they learn that it is being deleted. The hash leaves this out: it is no reason to replace a Pod.
	spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 10}}}
	if from == fromConfigMap {
		own[configMapVersionLabel] = in.ConfigMapVersion
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: source.Namespace, GenerateName: source.Name + "-",
			Labels:          labels.Merge(in.Labels, own),
			Annotations:     labels.Merge(source.Annotations, labels.Set{safeToEvictAnnotation: "true"}),
			OwnerReferences: []metav1.OwnerReference{controlledBy(source)},
		},
		Spec: spec,
	}, nil
}

func addContainers(spec *corev1.PodSpec, source *v1alpha1.CatalogSource, from origin, config *v1alpha1.PodConfig, options PodOptions) error {
	switch {
	case from == fromAddress:
		return withReason(v1alpha1.SpecInvalidError, errors.New("spec.image: a source that has only an address has no Pod"))
	case from == fromConfigMap && options.ConfigMapServerImage == "":
		return withReason(v1alpha1.RegistryServerError, errors.New("ConfigMap sources need the controller's option ConfigMapServerImage"))
	case from == fromConfigMap:
		spec.Containers = server(container("configmap-registry-server", options.ConfigMapServerImage), 5, config, options)
		spec.Containers[0].Command = []string{"configmap-server", "-c", source.Spec.ConfigMap, "-n", source.Namespace}
	case config.ExtractContent == nil:
		spec.Containers = server(container(serverContainer, source.Spec.Image), 10, config, options)
	case options.OPMImage == "" || options.UtilityImage == "":
		return withReason(v1alpha1.RegistryServerError, errors.New("extractContent needs the controller's options OPMImage and UtilityImage"))
	default:
		spec.Containers = server(container(serverContainer, options.OPMImage), 10, config, options)
		extract(spec, source.Spec.Image, options.UtilityImage, *config.ExtractContent)
	}
	return nil
}

func container(name, image string) corev1.Container {
	pull := corev1.PullAlways
	if strings.Contains(image, "@") {
		pull = corev1.PullIfNotPresent
	}
	return corev1.Container{
		Name: name, Image: image, ImagePullPolicy: pull,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          &corev1.SecurityContext{ReadOnlyRootFilesystem: new(false)},
	}
}

func server(c corev1.Container, livenessDelay int32, config *v1alpha1.PodConfig, options PodOptions) []corev1.Container {
	probe := func(p corev1.Probe) *corev1.Probe {
		if p.TimeoutSeconds = 5; options.NativeProbes {
			p.GRPC = &corev1.GRPCAction{Port: grpcPort}
		} else {
			p.Exec = &corev1.ExecAction{Command: []string{"grpc_health_probe", fmt.Sprintf("-addr=:%d", grpcPort)}}
		}
		return &p
	}
	c.Ports = []corev1.ContainerPort{{Name: grpcName, ContainerPort: grpcPort}}
	c.StartupProbe = probe(corev1.Probe{PeriodSeconds: 10, FailureThreshold: 15})
	c.ReadinessProbe = probe(corev1.Probe{InitialDelaySeconds: 5})
	c.LivenessProbe = probe(corev1.Probe{InitialDelaySeconds: livenessDelay})
	c.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("50Mi")}
	if target := config.MemoryTarget; target != nil {
		c.Resources.Requests[corev1.ResourceMemory] = *target
		c.Env = []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: strconv.FormatInt(target.Value(), 10)}} // Go knows only some of a quantity's units
	}
	return []corev1.Container{c}
}

func restrict(spec *corev1.PodSpec, user int64) {
	spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot:   new(true),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	if user != 0 {
		spec.SecurityContext.RunAsUser = &user
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		c.SecurityContext.Privileged = new(false)
		c.SecurityContext.AllowPrivilegeEscalation = new(false)
		c.SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	}
}

// hash is short enough for a label.
func hash[Spec corev1.PodSpec | corev1.ServiceSpec](spec Spec) string {
	text, _ := json.Marshal(spec) // these types always can be
	sum := sha256.Sum224(text)
	return new(big.Int).SetBytes(sum[:]).Text(62)
}

func controlledBy(source *v1alpha1.CatalogSource) metav1.OwnerReference {
	kind := v1alpha1.Kind()
	return metav1.OwnerReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: source.Name, UID: source.UID, Controller: new(true)}
}
