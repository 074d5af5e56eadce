package netop

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
)

// Management is one connection to a management cluster, and one cache of it,
// for all the operators that name it in [Hosted.Shared]. Its watches span all
// namespaces, except those of Secrets and Pods, which stay within one.
// It holds nothing open while no operator is running.
type Management struct {
	kinds      *kube.Kinds // of the guests too
	connection *kube.Connection
	widen      func(watchcache.Scope) watchcache.Scope

	mu    sync.Mutex
	users int
	cache *watchcache.Cache
}

// NewManagement makes no request. config needs the rights of a hosted
// cluster's network operator in every control plane's namespace, and list and
// watch on the same resources, Secrets and Pods aside, in all namespaces.
func NewManagement(config *rest.Config) (*Management, error) {
	management, err := newManagement(config, widenManagement)
	if err != nil {
		return nil, fmt.Errorf("netop: %w: the management cluster: %w", ErrInvalidOptions, err)
	}
	return management, nil
}

func newManagement(config *rest.Config, widen func(watchcache.Scope) watchcache.Scope) (*Management, error) {
	kinds, err := kube.NewKinds(networkAPIs()...)
	if err != nil {
		return nil, err
	}
	connection, err := kinds.Connect(config)
	return &Management{kinds: kinds, connection: connection, widen: widen}, err
}

// acquire and release do nothing for a standalone cluster's nil.
func (m *Management) acquire() *watchcache.Cache {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.users++; m.users == 1 {
		// No one operator's context will do: its logger would keep that operator in memory.
		m.cache = watchcache.New(context.Background(), m.connection, watchcache.Options{Widen: m.widen})
	}
	return m.cache
}

func (m *Management) release() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.users--; m.users == 0 {
		m.cache.Close()
		m.connection.Disconnect()
		m.cache = nil
	}
}

// widenManagement spans all namespaces wherever a selector keeps that from caching others' objects.
func widenManagement(scope watchcache.Scope) watchcache.Scope {
	wide := watchcache.Scope{Kind: scope.Kind}
	switch {
	case scope.Kind.Kind == "Secret": // or the process would need the right to read every Secret of the cluster
		return scope
	case scope.Kind == kube.ControlPlaneKind():
	case strings.HasPrefix(scope.Labels, apply.SetLabel+"="):
		wide.Labels = scope.Labels // every hosted cluster has the same set
	case strings.HasPrefix(scope.Labels, marks.StatusLabel+"="):
		wide.Labels = marks.StatusLabel
	case scope.Name != "" && (scope.Kind.Kind == "Deployment" || scope.Kind.Kind == "ConfigMap"):
		wide.Name = scope.Name
	default:
		return scope
	}
	return wide
}
