package gather

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"example.com/cmd/netop/internal/input"
)

const (
	// maxFileBytes has room for the pods of thousands of nodes.
	maxFileBytes = 512 << 20
	// maxObjectBytes is more than etcd stores. It bounds what is parsed at once, which takes many times its size.
	maxObjectBytes = 4 << 20
)

// Folder is the objects of one cluster at one time.
type Folder struct {
	spill *os.File

	mu     sync.Mutex
	files  files
	parsed map[chunk][]object
}

// chunk is a part of a file that is parsed by itself.
type chunk struct {
	file     *file
	position int
}

type object struct {
	metav1.TypeMeta

	Metadata struct {
		Namespace string     `json:"namespace"`
		Name      string     `json:"name"`
		Labels    labels.Set `json:"labels"`
	} `json:"metadata"`

	content json.RawMessage
}

// Assume adds an object that was not gathered.
func (f *Folder) Assume(resource schema.GroupResource, assumed metav1.Object) {
	content, _ := json.Marshal(assumed) // API types always marshal
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files[resource] = append(f.files[resource], &file{namespace: assumed.GetNamespace(), name: assumed.GetName(), open: func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content)), nil
	}})
}

// query selects objects. An empty namespace or name is any.
type query struct {
	resource        schema.GroupResource
	namespace, name string
	selector        labels.Selector
	// mentions are in the text of every object that matches, which spares parsing most others.
	mentions []string
	// first is set if one object will do.
	first bool
}

// find returns each object once, although oc writes some both by name and in a list.
func (f *Folder) find(q query) (found []object, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	seen := map[string]bool{}
	for _, file := range f.files[q.resource] {
		// Unpacking on Windows replaces the colons in a name.
		if q.namespace != "" && file.namespace != q.namespace || q.name != "" && file.name != "" && file.name != q.name && !strings.Contains(q.name, ":") {
			continue
		}
		objects, err := f.read(file, q.mentions)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.path, err)
		}
		for _, o := range objects {
			key := o.Metadata.Namespace + "/" + o.Metadata.Name
			if !seen[key] && (q.name == "" || o.Metadata.Name == q.name) && (q.selector == nil || q.selector.Matches(o.Metadata.Labels)) {
				found, seen[key] = append(found, o), true
			}
		}
		if q.first && len(found) > 0 {
			break
		}
	}
	slices.SortFunc(found, func(a, b object) int {
		return cmp.Or(cmp.Compare(a.Metadata.Namespace, b.Metadata.Namespace), cmp.Compare(a.Metadata.Name, b.Metadata.Name))
	})
	return found, nil
}

func (f *Folder) read(file *file, mentions []string) (objects []object, err error) {
	content, err := file.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	limited := &io.LimitedReader{R: content, N: maxFileBytes + 1}
	position := 0
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(input.Text(limited))); ; {
		document, err := documents.Read()
		switch {
		case limited.N == 0:
			return nil, errors.New("is over the limit of 512 MiB")
		case errors.Is(err, io.EOF) && position == 0:
			return nil, errors.New("is empty, so its gathering failed: gather it again, or delete the file")
		case errors.Is(err, io.EOF):
			return objects, nil
		case errors.As(err, &utilyaml.YAMLSyntaxError{}):
			return nil, input.ErrSeparator
		case err != nil:
			return nil, err
		}
		rest, items := splitList(document)
		var list metav1.TypeMeta
		if len(items) == 0 {
			items = [][]byte{rest}
		} else if list, err = typeOfList(rest); err != nil {
			return nil, err
		}
		for _, item := range items {
			key := chunk{file, position}
			position++
			// A file of one object is always parsed, so that damage to it is not taken for its absence.
			skippable := list.Kind != "" || file.name != "" && len(item) > 64<<10
			if skippable && slices.ContainsFunc(mentions, func(text string) bool { return !bytes.Contains(item, []byte(text)) }) {
				continue
			}
			if _, known := f.parsed[key]; !known {
				parsed, err := parse(item, list)
				if err != nil {
					return nil, err
				}
				f.parsed[key] = parsed
			}
			objects = append(objects, f.parsed[key]...)
		}
	}
}

// splitList cuts the items out of a list in block style, each as a list of one.
func splitList(document []byte) (rest []byte, items [][]byte) {
	var dash []byte
	inItems, start, offset := false, 0, 0
	for line := range bytes.Lines(document) {
		content := bytes.TrimLeft(line, " ")
		isBlank := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
		if inItems && dash == nil && !isBlank {
			dash = slices.Concat(line[:len(line)-len(content)], []byte("-"))
		}
		switch {
		case inItems && !isBlank && bytes.HasPrefix(line, dash) && !bytes.HasPrefix(line, []byte("---")):
			start, items = offset, append(items, line)
		case inItems && len(items) > 0 && (isBlank || line[0] == ' '):
			items[len(items)-1] = document[start : offset+len(line)]
		case inItems && isBlank:
		default:
			inItems, rest = string(bytes.TrimRight(line, " \r\n")) == "items:", append(rest, line...)
		}
		offset += len(line)
	}
	return rest, items
}

func typeOfList(rest []byte) (list metav1.TypeMeta, err error) {
	converted, err := toJSON(rest)
	if err == nil {
		err = json.Unmarshal(converted, &list)
	}
	if err == nil && list.Kind == "" { // oc writes it after the items
		err = errors.New(`is cut short: its list has no "kind"`)
	}
	return list, err
}

func toJSON(text []byte) ([]byte, error) {
	if len(text) > maxObjectBytes && !json.Valid(text) {
		return nil, errors.New("has an object that is over the limit of 4 MiB")
	}
	return input.ToJSON(text)
}

// parse takes an item of a list or, if list is zero, a document.
func parse(text []byte, list metav1.TypeMeta) (objects []object, err error) {
	converted, err := toJSON(text)
	if err != nil || string(converted) == "null" {
		return nil, err
	}
	var document struct {
		metav1.TypeMeta

		Items []json.RawMessage `json:"items"`
	}
	if list.Kind != "" {
		document.TypeMeta, err = list, json.Unmarshal(converted, &document.Items)
	} else if err = json.Unmarshal(converted, &document); !strings.HasSuffix(document.Kind, "List") {
		document.Items = []json.RawMessage{converted}
	}
	for _, item := range document.Items {
		o := object{content: item}
		if err = errors.Join(err, json.Unmarshal(item, &o)); err == nil && o.Metadata.Name == "" {
			err = errors.New(`has an object with no "metadata.name"`)
		}
		if err != nil {
			break
		}
		if o.Kind == "" { // a typed list leaves it off its items
			o.TypeMeta = metav1.TypeMeta{APIVersion: document.APIVersion, Kind: strings.TrimSuffix(document.Kind, "List")}
			o.content = fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,%s`, o.APIVersion, o.Kind, bytes.TrimSpace(item)[1:])
		}
		objects = append(objects, o)
	}
	return objects, err
}
