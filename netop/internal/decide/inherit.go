package decide

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/render"
)

// A take-over restarts no pod. When a workload of another operator's is first seen, its pod template
// is taken to stand for the one that we render from that operator's record. It stays for as long as
// neither changes, since a change to either would restart the pods anyway.

// rendered finds objects by [render.Inherited.Key].
type rendered map[string]*unstructured.Unstructured

func index(objects []*unstructured.Unstructured) rendered {
	all := rendered{}
	for _, object := range objects {
		all[(&render.Inherited{Cluster: ClusterOf(object), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}).Key()] = object
	}
	return all
}

// configMap is one beside a workload.
func (r rendered) configMap(workload *render.Inherited, name string) *unstructured.Unstructured {
	return r[(&render.Inherited{Cluster: workload.Cluster, Kind: "ConfigMap", Namespace: workload.Namespace, Name: name}).Key()]
}

// inherit marks the workloads that keep their template, and leaves in the
// ConfigMaps the scripts that the other operator's pods need until the last of those is gone.
func (s Snapshot) inherit(in *render.Input, objects []*unstructured.Unstructured) (notes map[string]render.InheritedNote, kept []*unstructured.Unstructured) {
	notes = map[string]render.InheritedNote{}
	if len(in.Live.Inherited) == 0 {
		return notes, nil
	}
	now, recorded := index(objects), sync.OnceValue(func() rendered { return s.renderRecord(*in) })
	additions := map[*unstructured.Unstructured]map[string]string{}
	for n := range in.Live.Inherited {
		theirs := &in.Live.Inherited[n]
		ours := now[theirs.Key()]
		if ours == nil {
			continue
		}
		scripts, running := now.scriptsOnlyIn(theirs), sum(theirs.Template)
		note := theirs.Note
		if note == nil {
			note = &render.InheritedNote{Theirs: running, Scripts: slices.Sorted(maps.Keys(scripts))}
			if was := recorded()[theirs.Key()]; was != nil && theirs.Version == in.Release.Version && agrees(was, theirs) {
				note.Ours = sum(templateOf(was), scripts)
			}
		}
		if note.Theirs != running && !theirs.OldPods {
			continue
		}
		notes[theirs.Key()] = *note
		for name, files := range scripts {
			additions[now.configMap(theirs, name)] = files
		}
		if note.Theirs == running && note.Ours == sum(templateOf(ours), scripts) && (theirs.Version == in.Release.Version || theirs.Version == "") {
			apply.InheritTemplate(ours)
			kept = append(kept, ours)
		}
	}
	for configMap, files := range additions {
		addFiles(configMap, files)
	}
	return notes, kept
}

// renderRecord returns what we would have made of the other operator's last pass. The embedder's
// patch is left out, since the pods that run lack it. A record that does not render matches nothing.
func (s Snapshot) renderRecord(in render.Input) rendered {
	if s.Record.Spec == nil {
		return nil
	}
	in.Spec = *s.Record.Spec.DeepCopy()
	in = s.Prepare(in)
	out, _ := render.Render(in, s.components(&in.Spec)...)
	return index(out.Objects)
}

// scriptsOnlyIn returns a workload's scripts that our ConfigMaps of the same names would drop.
// Where we have a script of the same name, ours serves either's pods.
func (r rendered) scriptsOnlyIn(workload *render.Inherited) map[string]map[string]string {
	only := map[string]map[string]string{}
	for name, files := range workload.Scripts {
		configMap := r.configMap(workload, name)
		if configMap == nil {
			continue
		}
		ours, theirs := filesOf(configMap, "data"), maps.Clone(files)
		maps.DeleteFunc(theirs, func(key, _ string) bool { _, found := ours[key]; return found })
		if len(theirs) > 0 {
			only[name] = theirs
		}
	}
	return only
}

func addFiles(configMap *unstructured.Unstructured, files map[string]string) {
	data := map[string]any{}
	for _, some := range []map[string]string{filesOf(configMap, "data"), files} {
		for key, content := range some {
			data[key] = content
		}
	}
	configMap.Object["data"] = data
	// An operand may hold it for the scripts' sake, and that would cost a read in each pass.
	unstructured.RemoveNestedField(configMap.Object, "metadata", "annotations", marks.CreateOnlyAnnotation)
}

func templateOf(workload *unstructured.Unstructured) any {
	template, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template")
	return template
}

func typedTemplateOf(workload *unstructured.Unstructured) (template corev1.PodTemplateSpec, err error) {
	encoded, err := json.Marshal(templateOf(workload))
	if err == nil {
		err = json.Unmarshal(encoded, &template)
	}
	return template, err
}

func sum(values ...any) string {
	encoded, _ := json.Marshal(values) // the apply reports what does not encode
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}
