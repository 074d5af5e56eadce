package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4" // the API server's, which is more lenient than version 5

	"example.com/netop/config"
)

// The types of patch, by their names in "oc patch --type".
const (
	MergePatch = "merge"
	JSONPatch  = "json"
)

// Patch is the body of an "oc patch".
type Patch struct {
	File, Type string
	// Group is that of the Network object that has the patch's fields. The ranges, which both have, count in Network.config.
	Group string

	body []byte
}

var errNoSpec = errors.New(`changes nothing in a spec: give a patch such as {"spec":{"useMultiNetworkPolicy":true}}`)

func isJSONPatch(document []byte) bool {
	var operations []map[string]json.RawMessage
	return json.Unmarshal(document, &operations) == nil && len(operations) > 0 && (operations[0]["op"] != nil || operations[0]["path"] != nil)
}

func (o object) isPatch() bool {
	return o.operations || !o.source.inFolder && o.typeMeta == typeMeta{} && o.has("spec")
}

func newPatch(o object) (Patch, error) {
	p := Patch{File: o.source.name, Type: MergePatch, Group: operv1.GroupName, body: o.document}
	fields := keysOf(o.fields["spec"])
	if o.operations {
		var err error
		if fields, err = fieldsInOperations(o.document); err != nil {
			return p, err
		}
		p.Type = JSONPatch
	}
	if len(fields) == 0 {
		return p, errNoSpec
	}
	if slices.ContainsFunc(fields, fieldOf[configv1.NetworkSpec]) && !slices.ContainsFunc(fields, onlyInOperator) {
		p.Group = configv1.GroupName
	}
	if o.operations {
		return p, nil
	}
	return p, p.checkFields(p.body)
}

// fieldsInOperations returns the fields of the spec that a JSON patch reaches into.
func fieldsInOperations(document []byte) (fields []string, err error) {
	var operations []struct {
		Op    string          `json:"op"`
		Path  string          `json:"path"`
		From  string          `json:"from"`
		Value json.RawMessage `json:"value"`
	}
	if err := decodeStrict(document, &operations); err != nil {
		return nil, err
	}
	if len(operations) > maxOperations {
		return nil, fmt.Errorf("has more than %d operations: give the edited object instead", maxOperations)
	}
	copies := 0
	for n, operation := range operations {
		if operation.Op == "copy" {
			copies++
		}
		switch steps := strings.Split(operation.Path, "/"); {
		case !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, operation.Op):
			return nil, fmt.Errorf(`"[%d].op": %.80q is not one of add, remove, replace, move, copy and test`, n, operation.Op)
		case operation.Value == nil && (operation.Op == "add" || operation.Op == "replace"):
			return nil, fmt.Errorf(`"[%d].value": is missing`, n)
		case len(steps) < 2 || steps[0] != "" || steps[1] != "spec" && steps[1] != "metadata":
			return nil, fmt.Errorf(`"[%d].path": %.80q does not start with /spec`, n, operation.Path)
		case steps[1] != "spec":
		case len(steps) == 2:
			fields = append(fields, keysOf(operation.Value)...)
		default:
			fields = append(fields, steps[2])
		}
	}
	if copies > maxCopies {
		return nil, fmt.Errorf("has more than %d copy operations, each of which may double the object: write out what is meant", maxCopies)
	}
	return fields, nil
}

// maxOperations is the API server's limit.
const maxOperations, maxCopies = 10000, 4

func (p Patch) apply(spec json.RawMessage) (_ json.RawMessage, dropped []config.Problem, err error) {
	before := fmt.Appendf(nil, `{"metadata":{"name":%q,"annotations":{},"labels":{}},"spec":%s}`, singleton, spec)
	merge := p.body
	if p.Type == JSONPatch {
		if merge, err = p.asMergePatch(before); err == nil {
			err = p.checkFields(merge)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	merge, dropped = withoutMisplaced(merge, p.Group)
	after, err := jsonpatch.MergePatch(before, merge)
	var patched struct{ Spec json.RawMessage }
	if err == nil {
		err = json.Unmarshal(after, &patched)
	}
	return patched.Spec, dropped, err
}

func (p Patch) asMergePatch(before []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(p.body)
	var after []byte
	if err == nil {
		after, err = operations.Apply(before)
	}
	if err != nil {
		return nil, fmt.Errorf("does not apply to Network.%s: %w (a merge patch makes the parents that are missing)", p.Group, err)
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// checkFields is strict, where the API server would drop a misspelt field and report success.
func (p Patch) checkFields(merge []byte) error {
	merge, _ = withoutMisplaced(merge, p.Group)
	body := struct {
		Metadata json.RawMessage `json:"metadata"`
		Spec     any             `json:"spec"`
	}{Spec: &operv1.NetworkSpec{}}
	if p.Group == configv1.GroupName {
		body.Spec = &configv1.NetworkSpec{}
	}
	return decodeStrict(merge, &body)
}

func keysOf(object json.RawMessage) []string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // any other value has none
	return slices.Sorted(maps.Keys(fields))
}

func fieldOf[Spec any](name string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[Spec]()), func(field reflect.StructField) bool {
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return tag == name && name != ""
	})
}

func onlyInOperator(name string) bool {
	return fieldOf[operv1.NetworkSpec](name) && !fieldOf[configv1.NetworkSpec](name)
}

func onlyInCluster(name string) bool {
	return fieldOf[configv1.NetworkSpec](name) && !fieldOf[operv1.NetworkSpec](name)
}

// withoutMisplaced drops the fields of a document's spec that belong to the other Network object, as the API server does.
func withoutMisplaced(document []byte, group string) (_ []byte, dropped []config.Problem) {
	misplaced, home := onlyInCluster, clusterNetwork
	if group == configv1.GroupName {
		misplaced, home = onlyInOperator, operatorNetwork
	}
	var fields, spec map[string]json.RawMessage
	if decodeKnown(document, &fields) != nil || decodeKnown(fields["spec"], &spec) != nil {
		return document, nil // for the caller to refuse
	}
	for _, name := range slices.Sorted(maps.Keys(spec)) {
		if misplaced(name) {
			delete(spec, name)
			dropped = append(dropped, config.Problem{Field: "spec." + name, Message: fmt.Sprintf(
				"is a field of %s, which the API server drops from Network.%s: move it there, or remove it", home, group)})
		}
	}
	if len(dropped) > 0 { // what was decoded from JSON always marshals
		fields["spec"], _ = json.Marshal(spec)
		document, _ = json.Marshal(fields)
	}
	return document, dropped
}
