package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/manifest"
)

// Templates returns a component that renders the manifests in files, each a
// text/template with the [*Input] as its data.
//
// It takes the files named *.yaml, *.yml and *.json, with or without a further
// .tmpl, from every folder, sorted by path. Names that start with a dot are
// passed over. A file may hold any number of objects, also as a List. The
// status and server-set metadata of an object saved from a cluster are dropped.
//
// Write every value through the function json, which quotes it so that it stays
// one value whatever it holds, in YAML as in JSON:
//
//	image: {{json .Release.Images.CLI}}
//
// The files are read once, by this call. The component fails, naming the file,
// if one cannot be read or parsed, uses a missing field or map key, or yields
// anything but objects. It also fails if there is no such file at all.
func Templates(name string, files fs.FS) Component {
	templates, err := parseTemplates(files)
	return Component{Name: name, Render: func(in *Input, out *Builder) error {
		errs := []error{err}
		for _, t := range templates {
			errs = append(errs, renderTemplate(t, in, out))
		}
		return errors.Join(errs...)
	}}
}

// formatOf returns a file's extension in lower case, such as ".json".
func formatOf(file string) string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(file), ".tmpl"))
}

func parseTemplates(files fs.FS) ([]*template.Template, error) {
	if files == nil {
		return nil, errors.New("the file system is nil")
	}
	paths, err := manifest.Find(files, formatOf) // rendering nothing would have all the component's objects pruned
	if err != nil {
		return nil, err
	}
	var templates []*template.Template
	var errs []error
	for _, file := range paths {
		t, err := parseTemplate(files, file)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		templates = append(templates, t)
	}
	return templates, errors.Join(errs...)
}

// parseTemplate's errors name the file, as those of fs and text/template do.
func parseTemplate(files fs.FS, file string) (*template.Template, error) {
	text, err := manifest.Text(files, file)
	if err != nil {
		return nil, err
	}
	return template.New(file).Option("missingkey=error").Funcs(template.FuncMap{"json": quote}).Parse(string(text))
}

func renderTemplate(t *template.Template, in *Input, out *Builder) error {
	var text bytes.Buffer
	if err := t.Execute(&text, in); err != nil {
		return err
	}
	objects, err := manifest.Decode(&text, formatOf(t.Name()))
	if err != nil {
		return fmt.Errorf("%s: %w", t.Name(), err)
	}
	for _, object := range objects {
		delete(object.Object, "status")
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		if annotations := object.GetAnnotations(); annotations != nil && len(annotations) == 0 {
			object.SetAnnotations(nil)
		}
		out.Add(object)
	}
	return nil
}

// unsafeInYAML matches what JSON leaves as it is, and YAML refuses or takes for a line break.
var unsafeInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

func quote(value any) (string, error) {
	text, err := json.Marshal(value)
	return unsafeInYAML.ReplaceAllStringFunc(string(text), func(character string) string {
		return fmt.Sprintf(`\u%04x`, []rune(character)[0])
	}), err
}
