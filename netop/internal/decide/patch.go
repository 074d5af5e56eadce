package decide

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/internal/marks"
	"example.com/netop/render"
)

// adjustedAnnotation is on the pod template of a workload that reads a ConfigMap
// which the embedder's hook changed. It covers the hook's edits alone: which of
// the rest calls for a restart, and when, is for the operand to say.
const adjustedAnnotation = "networkoperator.openshift.io/adjusted-config-hash"

// Patch calls the embedder's hook, which may be nil, for each object, and then hashes what that changed.
func Patch(in *render.Input, objects []*unstructured.Unstructured, hook render.Patch) error {
	if hook == nil {
		return nil
	}
	before := configFilesOf(objects)
	for _, object := range objects {
		if err := hook(in, object); err != nil {
			return fmt.Errorf("adjusting %s %s: %w", object.GetKind(), path.Join(object.GetNamespace(), object.GetName()), err)
		}
	}
	return before.restartReaders(objects)
}

// configFiles are the keys of each ConfigMap at one moment.
type configFiles map[*unstructured.Unstructured]map[string]string

func configFilesOf(objects []*unstructured.Unstructured) configFiles {
	all := configFiles{}
	for _, object := range objects {
		if object.GroupVersionKind() != corev1.SchemeGroupVersion.WithKind("ConfigMap") {
			continue
		}
		all[object] = filesOf(object, "data", "binaryData")
	}
	return all
}

func filesOf(configMap *unstructured.Unstructured, fields ...string) map[string]string {
	all := map[string]string{}
	for _, field := range fields {
		switch files := configMap.Object[field].(type) {
		case map[string]string: // a hook may set either
			maps.Copy(all, files)
		case map[string]any:
			for key, content := range files {
				all[key] = fmt.Sprint(content)
			}
		}
	}
	return all
}

// fileEdit is what a hook did to one key of a ConfigMap.
type fileEdit struct {
	cluster, namespace string

	ConfigMap, Key string
	Added, Removed []string
	Deleted        bool
}

// restartReaders annotates the workloads that read a key which has changed since before.
func (before configFiles) restartReaders(objects []*unstructured.Unstructured) error {
	var edits []fileEdit
	after := configFilesOf(objects)
	for _, object := range objects {
		was, is := before[object], after[object]
		keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			old, existed := was[key]
			if now, exists := is[key]; old != now || existed != exists {
				edits = append(edits, fileEdit{
					cluster: ClusterOf(object), namespace: object.GetNamespace(), ConfigMap: object.GetName(), Key: key,
					Added: linesOnlyIn(now, old), Removed: linesOnlyIn(old, now), Deleted: !exists,
				})
			}
		}
	}
	for _, object := range objects {
		if len(edits) > 0 && marks.IsWorkload(object.GroupVersionKind()) {
			if err := annotateReader(object, edits); err != nil {
				return fmt.Errorf("the adjusted pod template of %s %s: %w", object.GetKind(), object.GetName(), err)
			}
		}
	}
	return nil
}

// linesOnlyIn lists the lines of text that other lacks, each after its INI
// section. Spacing and quotes do not count, since a hook that parses the file
// and writes it again may change them on every line.
func linesOnlyIn(text, other string) (found []string) {
	bare := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", `"`, "")
	each := func(text string, do func(line, essence string)) {
		section := ""
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "[") {
				section = bare.Replace(line)
			}
			do(section+line, section+bare.Replace(line))
		}
	}
	count := map[string]int{}
	each(other, func(_, essence string) { count[essence]++ })
	each(text, func(line, essence string) {
		if count[essence]--; count[essence] < 0 {
			found = append(found, line)
		}
	})
	return found
}

func podOf[Pod any](workload *unstructured.Unstructured) (pod Pod, err error) {
	spec, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec")
	fields, _ := spec.(map[string]any)
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod)
	return pod, err
}

func annotateReader(workload *unstructured.Unstructured, edits []fileEdit) error {
	pod, err := podOf[corev1.PodSpec](workload)
	if err != nil {
		return err
	}
	read := slices.DeleteFunc(slices.Clone(edits), func(edit fileEdit) bool {
		return edit.cluster != ClusterOf(workload) || edit.namespace != workload.GetNamespace() || !edit.reaches(&pod)
	})
	if len(read) == 0 {
		return nil
	}
	encoded, err := json.Marshal(read)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(encoded)
	field := []string{"spec", "template", "metadata", "annotations"}
	if current, _, _ := unstructured.NestedFieldNoCopy(workload.Object, field...); current == nil {
		unstructured.RemoveNestedField(workload.Object, field...) // YAML's "annotations:" with nothing after it
	}
	return unstructured.SetNestedField(workload.Object, hex.EncodeToString(sum[:16]), append(field, adjustedAnnotation)...)
}

func (e fileEdit) reaches(pod *corev1.PodSpec) bool {
	mounts := func(name string, items []corev1.KeyToPath) bool {
		return name == e.ConfigMap && (len(items) == 0 || slices.ContainsFunc(items, func(item corev1.KeyToPath) bool { return item.Key == e.Key }))
	}
	inVolume := func(volume corev1.Volume) bool {
		return volume.ConfigMap != nil && mounts(volume.ConfigMap.Name, volume.ConfigMap.Items) ||
			volume.Projected != nil && slices.ContainsFunc(volume.Projected.Sources, func(source corev1.VolumeProjection) bool {
				return source.ConfigMap != nil && mounts(source.ConfigMap.Name, source.ConfigMap.Items)
			})
	}
	inEnvironment := func(container corev1.Container) bool {
		return slices.ContainsFunc(container.EnvFrom, func(from corev1.EnvFromSource) bool {
			return from.ConfigMapRef != nil && from.ConfigMapRef.Name == e.ConfigMap
		}) || slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
			from := variable.ValueFrom
			return from != nil && from.ConfigMapKeyRef != nil && from.ConfigMapKeyRef.Name == e.ConfigMap && from.ConfigMapKeyRef.Key == e.Key
		})
	}
	return slices.ContainsFunc(pod.Volumes, inVolume) || slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), inEnvironment)
}
