package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/marks"
	"example.com/internal/owners"
)

// sentPrefix starts the annotation that says which fields of a pod template, or which keys of data, were applied. A
// backup drops managedFields and keeps annotations, so only this tells our fields from additions in a restored object.
const sentPrefix = markPrefix + "applied-fields-"

// sentAnnotation is a field manager's own, since several may apply one object.
func (a *Applier) sentAnnotation() string {
	return fmt.Sprintf("%s%.3x", sentPrefix, sha256.Sum256([]byte(a.options.FieldManager)))
}

func (a *Applier) sentPath() fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", a.sentAnnotation())
}

// fieldSumLength is that of three bytes in base64. A template has some hundred fields.
const fieldSumLength = 4

// sentFields has a sum of each field's path. An element of a list counts as one field, unless it is a container.
type sentFields sets.Set[string]

func fieldSum(path string) string {
	sum := sha256.Sum256([]byte(path))
	return base64.RawURLEncoding.EncodeToString(sum[:3])
}

// sentTo is nil if the object does not say what was sent.
func (a *Applier) sentTo(live metav1.Object) sentFields {
	text := live.GetAnnotations()[a.sentAnnotation()]
	if text == "" || len(text)%fieldSumLength != 0 {
		return nil
	}
	sent := sentFields{}
	for sum := range slices.Chunk([]byte(text), fieldSumLength) {
		sent[string(sum)] = sets.Empty{}
	}
	return sent
}

// noteSent annotates the body with its own fields.
func (a *Applier) noteSent(i *item) error {
	if !marks.IsWorkload(i.kind) && i.body.Object["data"] == nil && i.body.Object["binaryData"] == nil {
		return nil
	}
	// By way of JSON, since a caller's maps and lists may be of any type.
	var body struct {
		Data, BinaryData map[string]any
		Spec             struct{ Template map[string]any }
	}
	encoded, err := json.Marshal(i.body.Object)
	if err != nil || json.Unmarshal(encoded, &body) != nil {
		return err // the server names what is malformed
	}
	sent := sentFields{}
	sent.add("/data", body.Data)
	sent.add("/binaryData", body.BinaryData)
	sent.add("/spec/template", body.Spec.Template)
	if len(sent) > 0 {
		i.annotate(a.sentAnnotation(), strings.Join(slices.Sorted(maps.Keys(sent)), ""))
	}
	return nil
}

func (i *item) annotate(key, value string) {
	i.body.SetAnnotations(labels.Merge(i.body.GetAnnotations(), labels.Set{key: value}))
}

func (s sentFields) add(parent string, fields map[string]any) {
	for name, value := range fields {
		path := parent + "/" + name
		s[fieldSum(path)] = sets.Empty{}
		below, _ := value.(map[string]any)
		s.add(path, below)
		list, _ := value.([]any)
		for _, element := range list {
			if element, ok := element.(map[string]any); ok {
				at := path + "/" + identity(element)
				s[fieldSum(at)] = sets.Empty{}
				if listsContainers(path) {
					s.add(at, element)
				}
			}
		}
	}
}

func (s sentFields) has(path fieldpath.Path) bool {
	var text string
	for _, step := range path {
		if step.FieldName != nil {
			text += "/" + *step.FieldName
			continue
		}
		if step.Key == nil {
			break
		}
		key := map[string]any{}
		for _, field := range *step.Key {
			key[field.Name] = field.Value.Unstructured()
		}
		descend := listsContainers(text)
		if text += "/" + identity(key); !descend {
			break
		}
	}
	_, found := s[fieldSum(text)]
	return found
}

func listsContainers(path string) bool {
	return strings.HasSuffix(path, "/containers") || strings.HasSuffix(path, "/initContainers")
}

// identity is the first field of the key by which a pod's lists merge.
func identity(element map[string]any) string {
	for _, field := range []string{"mountPath", "devicePath", "containerPort", "ip", "topologyKey", "name"} {
		if value, ok := element[field]; ok {
			return fmt.Sprint(value)
		}
	}
	return ""
}

// takeFromCopy returns the fields of a restored copy that become ours, so that the apply removes those
// it does not send. If the copy does not say what was sent, an old field of ours looks just like an
// addition. Either could break the pods if it stayed, so both go, and are named in [Change.Removed].
func (a *Applier) takeFromCopy(i *item, copied, own *owners.Owner, sent sentFields) *fieldpath.Set {
	if sent != nil {
		added := owners.Select(copied.Fields, func(path fieldpath.Path) bool { return !sent.has(path) && !isServerDefault(path) })
		return owners.Select(copied.Fields, func(path fieldpath.Path) bool {
			holdsAddition := owners.Name(path) != "" && owners.Touches(added, path) // such as a container's env
			return i.isDroppedMark(path) || i.isContent(path) && sent.has(path) && !holdsAddition
		})
	}
	taken := owners.Select(copied.Fields, func(path fieldpath.Path) bool { return i.isContent(path) && !isServerDefault(path) })
	known := &owners.Owner{Fields: own.Fields.Union(owners.Select(copied.Fields, a.sentTo(i.body).has))}
	i.Removed = append(i.Removed, additions(known, owners.List{copied}, fieldpath.NewSet())...)
	for path := range taken.Difference(known.Fields).All() {
		if !inPodTemplate(path) && !i.isDroppedMark(path) {
			i.Removed = append(i.Removed, Addition{Path: spell(path), Manager: copied.Manager})
		}
	}
	return taken
}
