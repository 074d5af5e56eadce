package override

import (
	"context"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/names"
)

// ConfigMap is one in the operator's namespace. A bad value in it is ignored
// with a warning; a failure to read it is not, since that would restart pods.
type ConfigMap struct {
	// Data is nil if it does not exist.
	Data map[string]string

	log logr.Logger
}

// Read takes an absent ConfigMap for an empty one.
func Read(ctx context.Context, reader client.Reader, name string) (ConfigMap, error) {
	found, err := kube.Find[corev1.ConfigMap](ctx, reader, names.OperatorNamespace, name)
	return ConfigMap{Data: ptr.Deref(found, corev1.ConfigMap{}).Data, log: logr.FromContextOrDiscard(ctx).WithValues("configMap", name)}, err
}

// Setting is nil if the key is absent, empty or bad.
func Setting[T any](c ConfigMap, key string, parse func(string) (T, error)) *T {
	text := strings.TrimSpace(c.Data[key])
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		c.log.Info("ignoring a bad override", "key", key, "cause", err.Error())
		return nil
	}
	return &value
}

// ParseUint32 is for [Setting].
func ParseUint32(text string) (uint32, error) {
	value, err := strconv.ParseUint(text, 10, 32)
	return uint32(value), err
}

// Is tells whether a key with two allowed values has the unusual one.
func (c ConfigMap) Is(key, unusual, usual string) bool {
	value, set := c.Data[key]
	if set && value != unusual && value != usual {
		c.log.Info("ignoring a bad override", "key", key, "cause", "it is neither "+unusual+" nor "+usual)
	}
	return value == unusual
}
