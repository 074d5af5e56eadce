package operand_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func eachVariant(t *testing.T, check func(t *testing.T, out render.Output)) {
	for _, variant := range rendertest.EveryVariant() {
		t.Run(variant.Name, func(t *testing.T) { check(t, sharedRender(t, variant.Name)) })
	}
}

// eachPod passes each workload's pod, named after the workload, with its init containers among the others.
func eachPod(t *testing.T, check func(t *testing.T, out render.Output, pod *corev1.PodTemplateSpec)) {
	eachVariant(t, func(t *testing.T, out render.Output) {
		for _, object := range out.Objects {
			if object.GetAPIVersion() == "apps/v1" {
				pod := &rendertest.As[appsv1.DaemonSet](t, object).Spec.Template
				pod.Name, pod.Namespace = object.GetName(), object.GetNamespace()
				pod.Spec.Containers = append(pod.Spec.Containers, pod.Spec.InitContainers...)
				check(t, out, pod)
			}
		}
	})
}

// once returns a function that fails the test when it is given a name again.
func once(t *testing.T) func(format string, values ...any) {
	seen := sets.New[string]()
	return func(format string, values ...any) {
		name := fmt.Sprintf(format, values...)
		if seen.Has(name) {
			t.Errorf("%s appears twice", name)
		}
		seen.Insert(name)
	}
}

func TestRenderingIsRepeatableAndLeavesItsInputAlone(t *testing.T) {
	untouched := rendertest.EveryVariant()
	for i, variant := range rendertest.EveryVariant() {
		t.Run(variant.Name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(rendertest.Render(t, variant.Input, operand.All()...)).To(Equal(sharedRender(t, variant.Name)))
			g.Expect(variant.Input).To(Equal(untouched[i].Input))
		})
	}
}

func TestNoObjectIsRenderedTwice(t *testing.T) {
	eachVariant(t, func(t *testing.T, out render.Output) {
		note := once(t)
		for _, object := range out.Objects {
			note("%s", describeObject(object))
		}
	})
}

func TestObjectsGoToNamespacesThatExist(t *testing.T) {
	eachVariant(t, func(t *testing.T, out render.Output) {
		given := sets.New("", "default", "kube-public", "kube-system", names.OperatorNamespace, names.CloudNetworkNamespace, marks.ManagedConfigNamespace)
		for _, object := range out.Objects {
			namespace := object.GetNamespace()
			management := object.GetAnnotations()[marks.ClusterNameAnnotation] == marks.ManagementCluster
			if management != (namespace == rendertest.HostedNamespace) {
				t.Errorf("%s goes to the wrong cluster", describeObject(object))
			}
			if !management && !given.Has(namespace) && rendertest.Object(out, "Namespace", namespace) == nil {
				t.Errorf("the namespace of %s is not rendered", describeObject(object))
			}
		}
	})
}

func TestPodsRepeatNoName(t *testing.T) {
	eachPod(t, func(t *testing.T, _ render.Output, pod *corev1.PodTemplateSpec) {
		note := once(t)
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				note("port %d of %s", port.ContainerPort, pod.Name)
				if port.Name != "" {
					note("port %s of %s", port.Name, pod.Name)
				}
			}
			for _, variable := range container.Env {
				note("variable %s of %s/%s", variable.Name, pod.Name, container.Name)
			}
		}
	})
}

func TestPodsHaveTheirServiceAccounts(t *testing.T) {
	eachPod(t, func(t *testing.T, out render.Output, pod *corev1.PodTemplateSpec) {
		if account := pod.Spec.ServiceAccountName; account != "" && account != "default" && rendertest.Object(out, "ServiceAccount", pod.Namespace+"/"+account) == nil {
			t.Errorf("%s runs as %s, which is not rendered", pod.Name, account)
		}
	})
}

func TestTheKubeletCanExpandEveryReference(t *testing.T) {
	reference := regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)
	eachPod(t, func(t *testing.T, _ render.Output, pod *corev1.PodTemplateSpec) {
		for _, container := range pod.Spec.Containers {
			for _, match := range reference.FindAllStringSubmatch(strings.Join(slices.Concat(container.Command, container.Args), " "), -1) {
				if match[0] != "$$" && !slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == match[1] }) {
					t.Errorf("%s/%s has %s, and no such variable", pod.Name, container.Name, match[0])
				}
			}
		}
	})
}

func TestContainersFindTheFilesOfTheirConfigMaps(t *testing.T) {
	checked := 0
	eachPod(t, func(t *testing.T, out render.Output, pod *corev1.PodTemplateSpec) {
		for _, container := range pod.Spec.Containers {
			mounts := mountedConfigMaps(t, out, pod, &container)
			// Scripts name further files.
			text := commandLines(&container)
			for _, mount := range mounts {
				text = slices.AppendSeq(text, maps.Values(mount.files))
			}
			for _, mount := range mounts {
				wanted := mount.namedIn(strings.Join(text, "\n"))
				for _, file := range wanted {
					checked++
					if _, found := mount.files[file]; !found {
						t.Errorf("%s/%s uses %s of volume %s, which has no such file", pod.Name, container.Name, file, mount.Name)
					}
				}
				if len(container.Command) > 0 && strings.HasPrefix(container.Command[0], mount.MountPath+"/") && mount.mode&0o100 == 0 {
					t.Errorf("%s/%s runs %s, which is not executable", pod.Name, container.Name, container.Command[0])
				}
			}
		}
	})
	NewWithT(t).Expect(checked).NotTo(BeZero())
}

type configMapMount struct {
	corev1.VolumeMount
	files map[string]string
	mode  int32
}

// namedIn returns the files of the volume that a text refers to.
func (m *configMapMount) namedIn(text string) (files []string) {
	if m.SubPath != "" {
		return []string{m.SubPath}
	}
	path := regexp.MustCompile(`(?:^|[\s"'=])` + regexp.QuoteMeta(strings.TrimSuffix(m.MountPath, "/")) + `/([\w.-]*\w)`)
	for _, match := range path.FindAllStringSubmatch(text, -1) {
		files = append(files, match[1])
	}
	return files
}

// mountedConfigMaps leaves out those whose content comes from elsewhere.
func mountedConfigMaps(t *testing.T, out render.Output, pod *corev1.PodTemplateSpec, container *corev1.Container) (mounts []configMapMount) {
	for _, mount := range container.VolumeMounts {
		i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.ConfigMap != nil })
		if i < 0 {
			continue
		}
		source := pod.Spec.Volumes[i].ConfigMap
		object := rendertest.Object(out, "ConfigMap", pod.Namespace+"/"+source.Name)
		if object == nil || object.Object["data"] == nil {
			continue
		}
		data := rendertest.As[corev1.ConfigMap](t, object).Data
		files := data
		if len(source.Items) > 0 {
			files = map[string]string{}
		}
		for _, item := range source.Items {
			NewWithT(t).Expect(data).To(HaveKey(item.Key), "volume %s of %s", mount.Name, pod.Name)
			files[item.Path] = data[item.Key]
		}
		mounts = append(mounts, configMapMount{mount, files, ptr.Deref(source.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)})
	}
	return mounts
}

// commandLines are the words of a container's command, probes and hooks.
func commandLines(container *corev1.Container) []string {
	words := slices.Concat(container.Command, container.Args)
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		if probe != nil && probe.Exec != nil {
			words = append(words, probe.Exec.Command...)
		}
	}
	lifecycle := ptr.Deref(container.Lifecycle, corev1.Lifecycle{})
	for _, hook := range []*corev1.LifecycleHandler{lifecycle.PostStart, lifecycle.PreStop} {
		if hook != nil && hook.Exec != nil {
			words = append(words, hook.Exec.Command...)
		}
	}
	return words
}

func BenchmarkRender(b *testing.B) {
	for _, name := range []string{"default", "hosted", "gates"} {
		b.Run(name, func(b *testing.B) {
			in := rendertest.Named(b, name)
			b.ReportAllocs()
			for b.Loop() {
				rendertest.Render(b, in, operand.All()...)
			}
		})
	}
}
