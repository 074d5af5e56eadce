package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/invalid"
	"example.com/internal/kube"
)

// Rule makes one ConfigMap or Secret a copy of another.
type Rule struct {
	Destination client.ObjectKey
	// Source is the zero value to have the destination deleted. That also
	// happens while the source does not exist, or has none of Keys.
	Source client.ObjectKey
	// Keys are those to copy. Empty: all.
	Keys []string
	// Precondition is asked before each sync; false leaves the destination as it
	// is. A change to what it reads asks it again. Nil: always true.
	Precondition func(context.Context, client.Reader) (bool, error)
}

// Rules takes rules. The last one for a destination wins.
type Rules interface {
	SyncConfigMap(Rule) error
	SyncSecret(Rule) error
}

// Syncer carries out rules. They are kept in memory, and a destination without
// one is never touched. It is safe for concurrent use.
type Syncer struct {
	loop       loop
	namespaces []string

	mu    sync.Mutex
	rules map[destination]Rule
}

type destination struct {
	kind string
	client.ObjectKey
}

// SyncerOptions configure a [Syncer].
type SyncerOptions struct {
	Target

	// Namespaces are those that it may read and write; a rule for any other is refused. Required.
	Namespaces []string
}

// NewSyncer checks the options. It makes no request.
func NewSyncer(options SyncerOptions) (_ *Syncer, err error) {
	defer invalid.Options("observe", &err)
	if len(options.Namespaces) == 0 {
		return nil, errors.New("SyncerOptions.Namespaces is required")
	}
	s := &Syncer{namespaces: slices.Clone(options.Namespaces), rules: map[destination]Rule{}}
	s.loop.condition, s.loop.job = "ResourceSyncControllerDegraded", s.sync
	if err := s.loop.connect(options.Target); err != nil {
		return nil, err
	}
	return s, nil
}

// Start syncs whenever a rule, a source or a destination changes, after a
// failure, and every minute, while it has its Lease, until ctx ends. It fails only if it is running already.
func (s *Syncer) Start(ctx context.Context) error { return s.loop.start(ctx) }

// SyncConfigMap sets the rule for a ConfigMap. It may be called before Start.
func (s *Syncer) SyncConfigMap(rule Rule) error { return s.add(configMaps().name, rule) }

// SyncSecret sets the rule for a Secret. It may be called before Start.
func (s *Syncer) SyncSecret(rule Rule) error { return s.add(secrets().name, rule) }

func (s *Syncer) add(kind string, rule Rule) error {
	err := s.check("destination", rule.Destination)
	if rule.Source == rule.Destination {
		err = cmp.Or(err, errors.New("it is its own source"))
	} else if rule.Source != (client.ObjectKey{}) {
		err = cmp.Or(err, s.check("source", rule.Source))
	}
	if err != nil {
		return fmt.Errorf("the rule for %s %s: %w", kind, rule.Destination, err)
	}
	rule.Keys = slices.Clone(rule.Keys)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules[destination{kind, rule.Destination}] = rule
	s.loop.wake()
	return nil
}

func (s *Syncer) check(role string, key client.ObjectKey) error {
	if !slices.Contains(s.namespaces, key.Namespace) {
		return fmt.Errorf("the namespace %q of the %s is none of the syncer's, %q", key.Namespace, role, s.namespaces)
	}
	if problems := validation.IsDNS1123Subdomain(key.Name); len(problems) > 0 {
		return fmt.Errorf("the name %q of the %s: %s", key.Name, role, strings.Join(problems, "; "))
	}
	return nil
}

func (s *Syncer) sync(ctx context.Context, cluster kube.Cluster, operator *unstructured.Unstructured) error {
	state, _, _ := unstructured.NestedString(operator.Object, "spec", "managementState")
	if state == string(operv1.Unmanaged) || state == string(operv1.Removed) {
		return nil
	}
	s.mu.Lock()
	rules := maps.Clone(s.rules)
	s.mu.Unlock()

	var errs []error
	// In order, or the condition's message would change from run to run.
	for _, to := range slices.SortedFunc(maps.Keys(rules), func(a, b destination) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.String(), b.String()))
	}) {
		follow := configMaps().follow
		if to.kind == secrets().name {
			follow = secrets().follow
		}
		if err := guard.Call(ctx, func() error { return follow(ctx, cluster, rules[to]) }); err != nil {
			errs = append(errs, fmt.Errorf("%s %s: %w", to.kind, to.ObjectKey, err))
		}
	}
	return errors.Join(errs...)
}
