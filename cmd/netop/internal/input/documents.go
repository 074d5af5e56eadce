package input

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// source is one file.
type source struct {
	name string
	// inFolder files were not asked for by name, so they need not be Kubernetes objects at all.
	inFolder bool
	visit    func(object) (used bool, err error)
}

func (s source) decode(data []byte) error {
	documents, isJSON := splitJSON(data)
	if !isJSON {
		return s.decodeYAML(data)
	}
	var errs []error
	for _, document := range documents {
		_, err := s.decodeObject(document, typeMeta{}, 0)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// splitJSON returns false for all but a sequence of JSON objects or arrays; the rest may still be YAML.
func splitJSON(data []byte) (documents []json.RawMessage, ok bool) {
	if !utilyaml.IsJSONBuffer(data) && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		return nil, false
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		documents = append(documents, document)
	}
}

func (s source) decodeYAML(data []byte) error {
	var errs []error
	var inspector inspector
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return errors.Join(errs...)
		}
		if err != nil {
			return errors.Join(append(errs, ErrSeparator)...)
		}
		document, repeats, err := inspector.convert(document)
		if err != nil {
			return errors.Join(append(errs, err)...)
		}
		used, err := s.decodeObject(document, typeMeta{}, 0)
		errs = append(errs, err)
		for _, repeat := range repeats {
			// In other people's objects only a second kind matters: it hides the object before it.
			if used || repeat.key == "kind" {
				errs = append(errs, repeat.err)
			}
		}
	}
}

// ErrSeparator stands for the library's error, which quotes the line and so perhaps the whole file.
var ErrSeparator = errors.New("has text after a --- separator: put that on a line of its own, and end lines with LF or CRLF")

func (in *inspector) convert(document []byte) (converted []byte, repeats []repeat, err error) {
	if repeats, err = in.inspect(document); err == nil {
		converted, err = yaml.YAMLToJSON(document)
	}
	return converted, repeats, err
}

// ToJSON converts one document that a program wrote, as safely as one that a person did.
func ToJSON(document []byte) ([]byte, error) {
	if utilyaml.IsJSONBuffer(document) && json.Valid(document) {
		return document, nil
	}
	converted, repeats, err := new(inspector).convert(document)
	if err == nil && len(repeats) > 0 {
		err = repeats[0].err
	}
	return converted, err
}

type typeMeta struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// object is a JSON object that is not a list.
type object struct {
	typeMeta
	name     string
	source   source
	fields   map[string]json.RawMessage
	document []byte
	// operations says that the document is no object after all, but a JSON patch.
	operations bool
}

// maxListDepth keeps lists of lists from being decoded over and over.
const maxListDepth = 4

// decodeObject visits a document, or the items of a list. The API server leaves the type off a typed list's items,
// for which implied stands in.
func (s source) decodeObject(document []byte, implied typeMeta, depth int) (used bool, err error) {
	o := object{typeMeta: implied, source: s, document: document}
	if depth == 0 && !s.inFolder && isJSONPatch(document) {
		o.operations = true
		return s.visit(o)
	}
	if json.Unmarshal(document, &o.fields) != nil {
		return false, s.unrelated("holds text or an array where an object is expected: give Kubernetes objects, as YAML or as JSON without comments")
	}
	if len(o.fields) == 0 {
		return false, nil
	}
	if err := decodeKnown(document, &o.typeMeta); err != nil {
		return false, err
	}
	var metadata struct{ Name string }
	_ = json.Unmarshal(o.fields["metadata"], &metadata) // checked when the object turns out to be ours
	o.name = metadata.Name

	itemKind, isList := strings.CutSuffix(o.Kind, "List")
	if !isList || !o.has("items") {
		return s.visit(o)
	}
	if depth == maxListDepth {
		return false, fmt.Errorf("lists are nested more than %d deep: give the objects in one list", maxListDepth)
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	errs := []error{decodeKnown(document, &list)}
	for i, item := range list.Items {
		itemUsed, err := s.decodeObject(item, typeMeta{o.APIVersion, itemKind}, depth+1)
		used = used || itemUsed
		errs = append(errs, within(fmt.Sprintf("items[%d]", i), err))
	}
	return used, errors.Join(errs...)
}

func (o object) has(field string) bool { return o.fields[field] != nil }

// unrelated is an error only in a file that was asked for by name.
func (s source) unrelated(message string) error {
	if s.inFolder {
		return nil
	}
	return errors.New(message)
}
