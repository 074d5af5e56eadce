package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/internal/kube"
	"example.com/netop/release/internal/cincinnati"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/egress"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/signature"
	"example.com/netop/release/internal/taskgraph"
	"example.com/netop/release/internal/updates"
)

// ErrUnverified is wrapped by the error of [Verify] for an image that it could judge, and refuses.
var ErrUnverified = errors.New("not verified")

// ErrNoPath is wrapped by the error of [UpdatePath] for two versions that no updates join.
var ErrNoPath = errors.New("no update path")

// Trust says whose signatures [Verify] requires, and where it looks for them. Its parts add up.
type Trust struct {
	// Payload is a release that is trusted already, and has keys and stores. It may be nil.
	Payload fs.FS
	// Keyrings are OpenPGP public keys, by a name for messages. Each must have signed.
	Keyrings map[string][]byte
	// Stores are http, https or file URLs.
	Stores []string
	// Proxy leads to the stores. Zero: none.
	Proxy configv1.ProxyStatus
}

// Verify checks the signatures of an image, which is named by its digest, as an [Operator] does. It needs no cluster.
func Verify(ctx context.Context, image string, trust Trust) error {
	var manifests []payload.Manifest
	if trust.Payload != nil {
		trusted, err := payload.Load(trust.Payload, "", defaultProfile)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrInvalidPayload, err)
		}
		manifests = trusted.Select(payload.Filter{Profile: defaultProfile}).Manifests
	}
	more := map[string]string{}
	for name, keyring := range trust.Keyrings {
		more["verifier-public-key-"+name] = string(keyring)
	}
	for n, store := range trust.Stores {
		more[fmt.Sprint("store-", n+1)] = store
	}
	verifier, err := verifierOf(manifests, more)
	if err != nil {
		return fmt.Errorf("the keys and stores to trust: %w", err)
	}
	if err := verifier.Verify(ctx, image, signature.Sources{
		Saved: func(context.Context) (map[string][]byte, error) { return nil, nil },
		Get: func(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
			return egress.Route{Proxy: trust.Proxy}.Get(ctx, address, "*/*")
		},
	}, time.Now()); err != nil {
		return fmt.Errorf("%w: %w", ErrUnverified, err)
	}
	return nil
}

// TaskOptions describe the cluster that [Tasks] plans for. The zero value is an update of a default one.
type TaskOptions struct {
	// Profile and ExcludeID are as in [Options].
	Profile, ExcludeID string
	// FeatureSet is Default when empty. The gates are those that the payload lists for it.
	FeatureSet string
	// Install plans an install, which ignores run levels.
	Install bool
}

// TaskGraph is the order in which a payload is applied.
type TaskGraph struct {
	Version string `json:"version"`
	// Stages follow each other. The series of a stage run side by side, each task after the one before.
	Stages [][][]Task `json:"stages"`
	// Skipped names the files that only a newer operator can read, and why.
	Skipped []string `json:"skipped,omitempty"`
	// Resources are those of all the payload's manifests, for whichever cluster, sorted.
	Resources []schema.GroupResource `json:"-"`
}

// Task is one manifest.
type Task struct {
	File      string `json:"file"`
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Action is apply, create, delete or await.
	Action string `json:"action"`
	// Capabilities must all be enabled, or the task does nothing.
	Capabilities []string `json:"capabilities,omitempty"`
}

// Tasks reads a payload, such as an [os.DirFS], and plans it as an [Operator] does. It needs no cluster.
func Tasks(tree fs.FS, options TaskOptions) (TaskGraph, error) {
	filter := payload.Filter{Profile: cmp.Or(options.Profile, defaultProfile), ExcludeID: options.ExcludeID, FeatureSet: cmp.Or(options.FeatureSet, "Default")}
	if !slices.Contains(payload.FeatureSets(), filter.FeatureSet) {
		return TaskGraph{}, fmt.Errorf("the feature set %q is none of %s", filter.FeatureSet, strings.Join(payload.FeatureSets(), ", "))
	}
	loaded, err := payload.Load(tree, "", filter.Profile)
	if err != nil {
		return TaskGraph{}, fmt.Errorf("%w: %w", ErrInvalidPayload, err)
	}
	filter.EnabledGates = loaded.OwnGates(filter)
	manifests, mode := loaded.Select(filter).Manifests, taskgraph.Updating
	if options.Install {
		mode = taskgraph.Initializing
	}
	graph := TaskGraph{Version: loaded.Version.String(), Skipped: loaded.Skipped, Resources: resourcesOf(loaded.Manifests)}
	for _, nodes := range taskgraph.Plan(manifests, mode, 0).Stages {
		stage := make([][]Task, len(nodes))
		for series, node := range nodes {
			for _, n := range node {
				m := manifests[n]
				stage[series] = append(stage[series], Task{
					File: m.File, Group: m.Group, Kind: m.Kind, Namespace: m.Namespace, Name: m.Name, Action: deliver.ActionOf(m), Capabilities: m.Capabilities(),
				})
			}
		}
		graph.Stages = append(graph.Stages, stage)
	}
	return graph, nil
}

// resourcesOf takes a kind's plural from its CRD, and else from its name.
func resourcesOf(manifests []payload.Manifest) (resources []schema.GroupResource) {
	plurals := map[schema.GroupKind]string{}
	for _, m := range manifests {
		spec := func(path ...string) string {
			value, _, _ := unstructured.NestedString(m.Object.Object, append([]string{"spec"}, path...)...)
			return value
		}
		if m.Object.GroupVersionKind() == kube.CRDKind() && spec("names", "plural") != "" {
			plurals[schema.GroupKind{Group: spec("group"), Kind: spec("names", "kind")}] = spec("names", "plural")
		}
	}
	for _, m := range manifests {
		kind := m.Object.GroupVersionKind()
		guessed, _ := meta.UnsafeGuessKindToResource(kind)
		resources = append(resources, schema.GroupResource{Group: m.Group, Resource: cmp.Or(plurals[kind.GroupKind()], guessed.Resource)})
	}
	slices.SortFunc(resources, func(a, b schema.GroupResource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return slices.Compact(resources)
}

// UpdatePath finds the way between two versions in an update graph, as its service sends it: the one with
// the fewest steps that have risks, then the shortest, then by the newest releases. It needs no
// cluster, so it lists each risk of a step with its rules, and does not judge whether it applies.
func UpdatePath(graph []byte, from, to string) ([]configv1.ConditionalUpdate, error) {
	path, err := cincinnati.Path(graph, from, to)
	if err != nil {
		return nil, err
	} else if path == nil {
		return nil, fmt.Errorf("%w from %s to %s", ErrNoPath, from, to)
	}
	steps := make([]configv1.ConditionalUpdate, len(path))
	for n, step := range path {
		steps[n] = updates.Describe(step)
	}
	return steps, nil
}
