package payload

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// ID names an object, whatever its API version.
type ID struct{ Group, Kind, Namespace, Name string }

// String is such as deployment "namespace/name".
func (id ID) String() string {
	return fmt.Sprintf("%s %q", strings.ToLower(id.Kind), strings.TrimPrefix(id.Namespace+"/"+id.Name, "/"))
}

// Manifest is one document of a payload.
type Manifest struct {
	ID
	// File is the name within its folder.
	File        string
	Annotations map[string]string
	Object      *unstructured.Unstructured

	raw []byte
}

type templateValues struct {
	ReleaseImage, ClusterProfile string
	Images                       map[string]string
}

func expand(text []byte, values templateValues) ([]byte, error) {
	parsed, err := template.New("").Option("missingkey=error").Parse(string(text))
	if err != nil {
		return nil, err
	}
	var expanded cappedBuffer
	err = parsed.Execute(&expanded, values)
	return expanded, err
}

// needsNewerOperator is true of a template with a field or a function that a later release has added. Their errors have no type.
func needsNewerOperator(err error) bool {
	return err != nil && unknownName.MatchString(err.Error())
}

var unknownName = regexp.MustCompile(`can't evaluate field \w+ in type payload\.templateValues$|function "\w+" not defined$`)

type cappedBuffer []byte

func (b *cappedBuffer) Write(more []byte) (int, error) {
	if len(*b)+len(more) > MaxFileSize {
		return 0, fmt.Errorf("the template makes more than %d MiB", MaxFileSize>>20)
	}
	*b = append(*b, more...)
	return len(more), nil
}

func parseManifests(file string, text []byte) (manifests []Manifest, _ error) {
	decoder, seen := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 1024), map[ID]bool{}
	for number := 1; ; number++ {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return manifests, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		if len(raw) == 0 || string(raw) == "null" {
			continue
		}
		manifest, err := parseManifest(file, raw)
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
		if seen[manifest.ID] {
			return nil, fmt.Errorf("document %d: %s is in this file twice", number, manifest.ID)
		}
		manifests, seen[manifest.ID] = append(manifests, manifest), true
	}
}

func parseManifest(file string, raw []byte) (Manifest, error) {
	// Unstructured's getters take a value of the wrong type for an absent one.
	var head struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Namespace   string            `json:"namespace"`
			Name        string            `json:"name"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	object := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(raw, &head); err != nil {
		return Manifest{}, err
	}
	if err := kjson.Unmarshal(raw, &object.Object); err != nil {
		return Manifest{}, err
	}
	version, err := schema.ParseGroupVersion(head.APIVersion)
	switch {
	case err != nil:
		return Manifest{}, fmt.Errorf("apiVersion: %w", err)
	case head.Kind == "List":
		return Manifest{}, errors.New("it is a List: make each item a document of its own")
	case version.Version == "" || head.Kind == "" || head.Metadata.Name == "":
		return Manifest{}, errors.New("apiVersion, kind and metadata.name are required")
	}
	return Manifest{
		ID:   ID{Group: version.Group, Kind: head.Kind, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name},
		File: file, Annotations: head.Metadata.Annotations, Object: object, raw: raw,
	}, nil
}
