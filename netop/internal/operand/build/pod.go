package build

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	core "k8s.io/client-go/applyconfigurations/core/v1"
)

// Short names for the configurations that operands pass around most.
type (
	// Container configures a container.
	Container = *core.ContainerApplyConfiguration
	// EnvVar configures an environment variable.
	EnvVar = *core.EnvVarApplyConfiguration
	// Volume configures a volume.
	Volume = *core.VolumeApplyConfiguration
	// VolumeMount configures a mount.
	VolumeMount = *core.VolumeMountApplyConfiguration
)

// PodTemplate is a pod with its selector's labels, that runs on the management cores.
func PodTemplate(selector Labels) *core.PodTemplateSpecApplyConfiguration {
	return core.PodTemplateSpec().
		WithLabels(selector).
		WithAnnotations(Labels{"target.workload.openshift.io/management": `{"effect": "PreferredDuringScheduling"}`})
}

// InfraLabels mark a pod as part of the cluster's network.
func InfraLabels() Labels {
	return Labels{"component": "network", "type": "infra", "openshift.io/component": "network"}
}

// NoEviction keeps the autoscaler from evicting a DaemonSet's pod before the workloads that need it.
func NoEviction() Labels {
	return Labels{"cluster-autoscaler.kubernetes.io/enable-ds-eviction": "false"}
}

// Linux selects the Linux nodes.
func Linux() Labels { return Labels{corev1.LabelOSStable: "linux"} }

// Tolerate tolerates every taint with the key, or with any key if it is empty.
func Tolerate(key string) *core.TolerationApplyConfiguration {
	toleration := core.Toleration().WithOperator(corev1.TolerationOpExists)
	if key != "" {
		toleration.WithKey(key)
	}
	return toleration
}

// NewContainer is a container whose last log lines explain a crash.
func NewContainer(name, image string) Container {
	return core.Container().WithName(name).WithImage(image).WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError)
}

// Requests takes constants, such as "10m" and "50Mi".
func Requests(cpu, memory string) *core.ResourceRequirementsApplyConfiguration {
	return core.ResourceRequirements().WithRequests(corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
	})
}

// Privileged is the security context of a container with the host's powers.
func Privileged() *core.SecurityContextApplyConfiguration {
	return core.SecurityContext().WithPrivileged(true)
}

// Literal keeps the kubelet from expanding $(NAME) in a command, argument or variable.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// Env is a variable whose value reaches the container exactly as given.
func Env(name, value string) EnvVar { return core.EnvVar().WithName(name).WithValue(Literal(value)) }

// FieldEnv is a variable that holds a field of the pod, such as spec.nodeName.
func FieldEnv(name, path string) EnvVar {
	return core.EnvVar().WithName(name).WithValueFrom(core.EnvVarSource().WithFieldRef(core.ObjectFieldSelector().WithFieldPath(path)))
}

// Mount mounts a volume.
func Mount(volume, path string) VolumeMount {
	return core.VolumeMount().WithName(volume).WithMountPath(path)
}

// HostPath is a volume of the node's own files.
func HostPath(name, path string) Volume {
	return core.Volume().WithName(name).WithHostPath(core.HostPathVolumeSource().WithPath(path))
}

// HostDir is a folder of the node that the kubelet checks for, or creates.
func HostDir(name, path string, check corev1.HostPathType) Volume {
	volume := HostPath(name, path)
	volume.HostPath.WithType(check)
	return volume
}

// ConfigMapVolume is a volume of a ConfigMap.
func ConfigMapVolume(name, configMap string) Volume {
	return core.Volume().WithName(name).WithConfigMap(core.ConfigMapVolumeSource().WithName(configMap))
}

// Executable lets the owner run the files of a ConfigMap volume.
func Executable(volume Volume) Volume {
	volume.ConfigMap.WithDefaultMode(0o744)
	return volume
}

// SecretVolume is a volume of a Secret.
func SecretVolume(name, secret string) Volume {
	return core.Volume().WithName(name).WithSecret(core.SecretVolumeSource().WithSecretName(secret))
}

// OptionalConfigMap is a volume of a ConfigMap that need not exist.
func OptionalConfigMap(name, configMap string) Volume {
	volume := ConfigMapVolume(name, configMap)
	volume.ConfigMap.WithOptional(true)
	return volume
}

// PendingCertificate is optional, since service-ca cannot issue it before the network is up.
func PendingCertificate(secret string) Volume {
	volume := SecretVolume(secret, secret)
	volume.Secret.WithOptional(true)
	return volume
}

// PrivateSecret is a volume of a Secret that only the pod's user and group can read.
func PrivateSecret(name, secret string) Volume {
	volume := SecretVolume(name, secret)
	volume.Secret.WithDefaultMode(0o640)
	return volume
}

// EmptyDir is a volume that lasts as long as the pod.
func EmptyDir(name string) Volume {
	return core.Volume().WithName(name).WithEmptyDir(core.EmptyDirVolumeSource())
}

// NonRoot is a pod's security context that meets the restricted Pod Security level.
func NonRoot() *core.PodSecurityContextApplyConfiguration {
	return core.PodSecurityContext().WithRunAsNonRoot(true).
		WithSeccompProfile(core.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))
}

// Nobody is the security context of a pod in a namespace where OpenShift assigns no user.
func Nobody() *core.PodSecurityContextApplyConfiguration {
	return core.PodSecurityContext().WithRunAsNonRoot(true).WithRunAsUser(65534)
}
