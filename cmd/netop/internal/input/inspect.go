package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// inspector looks at a file's YAML documents before their aliases are expanded, for what Kubernetes' conversion to
// JSON gets wrong. That conversion limits the number of aliases but not their size, and either drops repeated keys
// or, when strict, also refuses a key that overrides a merged one.
type inspector struct {
	linesBefore int
	// expanded is how many bytes the aliases seen so far stand for.
	expanded int

	anchorSizes map[*yaml.Node]int
	path        []string
	repeats     []repeat
}

// repeat is a key that a mapping sets twice.
type repeat struct {
	key string
	err error
}

const (
	// maxRepeats is enough to show what went wrong.
	maxRepeats = 50
	// nodeCost counts against maxBytes for each value that an alias repeats, besides its text.
	nodeCost = 16
	// maxDepth is several times that of any CRD.
	maxDepth = 200
)

func (in *inspector) inspect(document []byte) ([]repeat, error) {
	root, err := parse(document)
	if err != nil {
		// Once more in its place, so that the error counts lines from the top of the file.
		_, err = parse(append(bytes.Repeat([]byte("\n"), in.linesBefore), document...))
		return nil, err
	}
	in.anchorSizes, in.repeats = map[*yaml.Node]int{}, nil
	_, err = in.measure(root)
	in.linesBefore += bytes.Count(document, []byte("\n")) + 1 // and the separator
	return in.repeats, err
}

func parse(document []byte) (*yaml.Node, error) {
	var root, rest yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(document))
	err := decoder.Decode(&root)
	if err == nil {
		err = decoder.Decode(&rest)
	}
	switch {
	case errors.Is(err, io.EOF):
		return &root, nil
	case err == nil:
		return nil, fmt.Errorf("line %d: a second document starts here: put --- on a line of its own before it", rest.Line)
	}
	// The line is not quoted, since it may hold a pull secret.
	return nil, fmt.Errorf("is not valid YAML or JSON: %s (check the indentation, and look for tabs, no-break spaces and ``` fences)",
		strings.TrimPrefix(err.Error(), "yaml: "))
}

// measure returns about how many bytes the node has with its aliases expanded, and notes repeated keys on the way.
func (in *inspector) measure(node *yaml.Node) (int, error) {
	if node.Kind == yaml.AliasNode {
		size, complete := in.anchorSizes[node.Alias]
		if in.expanded += size; !complete || in.expanded > maxBytes {
			return 0, fmt.Errorf("line %d: aliases expand past the limit of 2 MiB at *%s: write out what is meant",
				in.linesBefore+node.Line, node.Value)
		}
		return size, nil
	}
	if len(in.path) > maxDepth {
		return 0, fmt.Errorf("line %d: is nested more than %d deep: write out what is meant", in.linesBefore+node.Line, maxDepth)
	}
	total := len(node.Value) + nodeCost
	for i, child := range node.Content {
		step := ""
		switch node.Kind {
		case yaml.MappingNode:
			step = "." + node.Content[i-i%2].Value
		case yaml.SequenceNode:
			step = fmt.Sprintf("[%d]", i)
		}
		in.path = append(in.path, step)
		size, err := in.measure(child)
		in.path = in.path[:len(in.path)-1]
		if err != nil {
			return 0, err
		}
		total += size
	}
	if node.Kind == yaml.MappingNode {
		in.findRepeats(node) // which follows the merges, and so waits until they are known to be small
	}
	if node.Anchor != "" {
		in.anchorSizes[node] = total
	}
	return total, nil
}

func (in *inspector) findRepeats(mapping *yaml.Node) {
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		switch {
		case key.Tag == "!!merge":
			in.findOverridden(key, mapping.Content[i+1], seen)
		case seen[key.Value] && key.Value == "kind":
			in.repeat(key, key.Value, "duplicate field: keep one, or put --- between two objects")
		case seen[key.Value]:
			in.repeat(key, key.Value, "duplicate field: keep one")
		}
		seen[key.Value] = true
	}
}

// findOverridden notes the keys written before a merge that it sets too. YAML says that they win; kubectl drops them.
func (in *inspector) findOverridden(merge, merged *yaml.Node, seen map[string]bool) {
	sources := []*yaml.Node{merged}
	if merged.Kind == yaml.SequenceNode {
		sources = merged.Content
	}
	for _, source := range sources {
		if source.Alias != nil {
			source = source.Alias
		}
		for i := 0; source.Kind == yaml.MappingNode && len(seen) > 0 && i < len(source.Content); i += 2 {
			if name := source.Content[i].Value; seen[name] {
				in.repeat(merge, name, "kubectl would replace it with the merged value: move << above it")
			}
		}
	}
}

func (in *inspector) repeat(at *yaml.Node, key, message string) {
	if len(in.repeats) < maxRepeats {
		field := strings.TrimPrefix(strings.Join(in.path, "")+"."+key, ".")
		in.repeats = append(in.repeats, repeat{key, fmt.Errorf("line %d: %.200q: %s", in.linesBefore+at.Line, field, message)})
	}
}
