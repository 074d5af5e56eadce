package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/fight"
	"example.com/internal/invalid"
	"example.com/internal/marks"
	"example.com/internal/uncached"
)

const (
	defaultConcurrency = 8
	defaultSet         = "default"
)

// ErrInvalidOptions is wrapped by the errors of [New]. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// Options configure an [Applier].
type Options struct {
	// FieldManager owns the applied fields. Required.
	FieldManager string
	// Set is the value of [SetLabel]. Empty: "default", in which each field
	// manager has a set of its own.
	Set string
	// Fingerprints names a ConfigMap in the applier's own cluster that carries
	// the fingerprints over a restart. Appliers may share one. Zero: they are
	// kept in memory.
	Fingerprints client.ObjectKey
	// Inventory names a ConfigMap in the applier's own cluster in which [Applier.Sync]
	// lists what it has applied. It may be that of Fingerprints, and appliers may share one.
	Inventory client.ObjectKey
	// Live confirms what must not come from a stale cache. Nil: the client, asked for
	// unstructured objects, which a manager's does not cache unless it is told to.
	Live client.Reader
	// Recreate says whether an object may be deleted and made anew when an immutable field has to change. That happens
	// only if the server would accept the new one, and never to a namespace, a CRD, a volume or a claim. Nil: none may.
	Recreate func(*unstructured.Unstructured) bool
	// Clusters are further destinations, by the value of [ClusterAnnotation].
	Clusters map[string]Cluster
	// Supersedes lists field managers that wrote these objects by create or
	// update. Their fields are taken over, so that an apply can remove them.
	Supersedes []string
	// Concurrency is the number of requests in flight. Zero: eight.
	Concurrency int
	// Clock spaces out the repairs that another writer undoes. Nil: the wall clock.
	Clock clock.PassiveClock
	// BeforeRemoval is told of [Change.Removed] before any of it goes, and by an error
	// leaves the object as it is. It is called concurrently. Nil: nobody is told ahead.
	BeforeRemoval func(context.Context, Change) error
}

// Cluster is a further destination.
type Cluster struct {
	Client client.Client
	// Live is as [Options.Live].
	Live client.Reader
	// Namespace, if set, confines every request to it. Prune then deletes only
	// objects there that have its [ClusterAnnotation] too, so an inventory from
	// an untrusted source can do no harm, and keeps those that it is forbidden
	// to delete. A copy made there takes only its source's data.
	Namespace string
}

// destination is a [Cluster] that has a Live reader.
type destination struct {
	Cluster

	caches bool
	// answers has, by kind, whether the client does.
	answers *sync.Map
}

// Applier applies, compares and prunes one set of objects. It is safe for
// concurrent use; calls run one at a time.
type Applier struct {
	options  Options
	clusters map[string]destination // its own has the empty name

	syncing   sync.Mutex // held for the whole of a Sync
	mu        sync.Mutex
	prints    fingerprints
	fights    *fight.Ledger[Ref]
	inspected sync.Map // an inspection by Ref
	secrets   sync.Map // a secretSeen by Ref
	appliedAt sync.Map // by Ref, the *metav1.Time of our entry after the last repair
}

// New returns an applier for the cluster that c talks to. It makes no request.
func New(c client.Client, options Options) (_ *Applier, err error) {
	defer invalid.Options("apply", &err)
	options.Set = cmp.Or(options.Set, defaultSet)
	options.Concurrency = cmp.Or(options.Concurrency, defaultConcurrency)
	switch problems := validation.IsValidLabelValue(options.Set); {
	case options.FieldManager == "":
		return nil, errors.New("Options.FieldManager is required")
	case options.Concurrency < 0:
		return nil, errors.New("Options.Concurrency is negative")
	case (options.Inventory.Name == "") != (options.Inventory.Namespace == ""):
		return nil, errors.New("Options.Inventory needs both a namespace and a name")
	case len(problems) > 0:
		return nil, fmt.Errorf("Options.Set %q: %s", options.Set, problems[0])
	}
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	clusters := map[string]destination{"": {Cluster: Cluster{Client: c, Live: options.Live}}}
	for name, cluster := range options.Clusters {
		if name == "" || name == marks.GuestCluster {
			return nil, fmt.Errorf("Options.Clusters: %q names the applier's own cluster", name)
		}
		clusters[name] = destination{Cluster: cluster}
	}
	for name, cluster := range clusters {
		if cluster.Client == nil {
			return nil, fmt.Errorf("cluster %q has no client", cmp.Or(name, marks.GuestCluster))
		}
		if cluster.caches = cluster.Live != nil; !cluster.caches {
			cluster.Live = uncached.Client{Client: cluster.Client}
		}
		cluster.answers = &sync.Map{}
		clusters[name] = cluster
	}
	return &Applier{
		options:  options,
		clusters: clusters,
		prints:   fingerprints{cluster: clusters[""], key: options.Fingerprints, manager: options.FieldManager, byID: map[objectID]fingerprint{}, unsaved: map[objectID]bool{}},
		fights:   fight.NewLedger[Ref](options.Clock),
	}, nil
}

// Apply sends the objects that differ from what was last applied. It returns
// one change per object, in the order given, and an error that joins every
// failure. The objects are not modified. Of two different objects with one name
// the second fails.
func (a *Applier) Apply(ctx context.Context, objects []*unstructured.Unstructured) ([]Change, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changes := a.run(ctx, objects, a.send)
	a.prints.save(ctx)
	return changes, errors.Join(failures(changes), ctx.Err())
}

// Diff reports what [Applier.Apply] would do, with the fields that would
// change, by dry runs. It writes nothing.
func (a *Applier) Diff(ctx context.Context, objects []*unstructured.Unstructured) ([]Change, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changes := a.run(ctx, objects, a.dryRun)
	return changes, errors.Join(failures(changes), ctx.Err())
}

// Inventory names the objects as [Applier.Prune] takes them, in the order
// given and without repeats. Store it before applying, so that a crash loses
// track of nothing. An object whose kind is unknown is left out and named in the error.
func (a *Applier) Inventory(objects []*unstructured.Unstructured) ([]Ref, error) {
	refs, seen := make([]Ref, 0, len(objects)), map[Ref]bool{}
	var errs []error
	for _, item := range a.resolve(objects) {
		switch {
		case item.Resource == "":
			errs = append(errs, item.Err)
		case !seen[item.Ref]:
			refs, seen[item.Ref] = append(refs, item.Ref), true
		}
	}
	return refs, errors.Join(errs...)
}

func (a *Applier) cluster(name string) (destination, error) {
	cluster, ok := a.clusters[name]
	if !ok {
		return cluster, fmt.Errorf("there is no cluster named %q", name)
	}
	return cluster, nil
}

// clusterName gives the applier's own cluster one spelling.
func clusterName(name string) string {
	if name == marks.GuestCluster {
		return ""
	}
	return name
}
