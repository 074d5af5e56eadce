package observe

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Config is a JSON object. Its values may be anything that encoding/json can write.
type Config = map[string]any

// Observer returns its part of the configuration. existing is its own copy of
// the whole that is stored.
//
// What it returns is used even along with an error. A key that no observer
// returns is removed, but only once none fails. [Pruned] cuts its part out of existing.
type Observer func(ctx context.Context, in Inputs, existing Config) (Config, error)

// Inputs are what an observer works with.
type Inputs struct {
	// Reader reads from watches. A change to anything read runs the observers again.
	Reader client.Reader
	// Sync asks for copies of ConfigMaps and Secrets.
	Sync Rules
	// Event records an event of type Normal or Warning on the operator object.
	Event func(eventType, reason, message string)
}

// Pruned returns a deep copy of only the given paths of config. It skips a path
// that is missing or leads through something other than an object. Nil stays nil.
func Pruned(config Config, paths ...[]string) Config {
	if config == nil {
		return nil
	}
	pruned := Config{}
	for _, path := range paths {
		value, found, _ := unstructured.NestedFieldNoCopy(config, path...)
		if !found || len(path) == 0 {
			continue
		}
		if copied, err := decoded(nest(value, path)); err == nil {
			merge(pruned, copied, nil)
		}
	}
	return pruned
}

// WithPrefix returns an observer that reads and writes under a path.
func WithPrefix(observer Observer, prefix ...string) Observer {
	if len(prefix) == 0 {
		return observer
	}
	prefix = slices.Clone(prefix)
	return func(ctx context.Context, in Inputs, existing Config) (Config, error) {
		fragment, err := observer(ctx, in, objectAt(existing, prefix))
		if len(fragment) == 0 {
			return fragment, err
		}
		return nest(fragment, prefix), err
	}
}

// objectAt is empty if there is no object at path.
func objectAt(config Config, path []string) Config {
	value, _, _ := unstructured.NestedFieldNoCopy(config, path...)
	if object, _ := value.(Config); object != nil {
		return object
	}
	return Config{}
}

// setAt replaces whatever is in the way of path, which is not empty.
func setAt(config Config, path []string, value any) {
	for _, key := range path[:len(path)-1] {
		child := objectAt(config, []string{key})
		config[key], config = child, child
	}
	config[path[len(path)-1]] = value
}

func nest(value any, path []string) Config {
	config := Config{}
	setAt(config, path, value)
	return config
}

// decoded returns a copy in the types that the API server would send it back in.
func decoded(config Config) (copied Config, err error) {
	text, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &copied)
	return copied, err
}

// merge adds from to into, where a value stays. It returns the paths at which the two disagree.
func merge(into, from Config, at []string) (conflicts []string) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		path := append(slices.Clone(at), key)
		present, taken := into[key]
		ours, oursIsObject := present.(Config)
		theirs, theirsIsObject := from[key].(Config)
		switch {
		case !taken:
			into[key] = from[key]
		case oursIsObject && theirsIsObject:
			conflicts = append(conflicts, merge(ours, theirs, path)...)
		case !reflect.DeepEqual(present, from[key]):
			conflicts = append(conflicts, strings.Join(path, "."))
		}
	}
	return conflicts
}

// describeChange names keys only, since values may be secret.
func describeChange(before, after Config) string {
	keys := maps.Clone(before)
	maps.Copy(keys, after)
	maps.DeleteFunc(keys, func(key string, _ any) bool { return reflect.DeepEqual(before[key], after[key]) })
	return fmt.Sprintf("The observed configuration changed under %s", strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
}
