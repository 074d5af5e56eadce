// Package snapshot reads all that a decision depends on, from caches or from the
// API server, and writes nothing. It reads only what the spec calls for, since each read is a watch.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// ProbeFailed is the reason for trouble with the MTU prober.
const ProbeFailed = "MTUProbeFailed"

// MigrationFailed is the reason for trouble with a plugin's converter.
const MigrationFailed = "NetworkTypeMigrationFailed"

// Options are what only the embedder knows.
type Options struct {
	decide.Options

	// APIServer is how pods on the nodes reach the API. No host: as Infrastructure/cluster says.
	APIServer render.Endpoint
	// ControlPlane is nil for a standalone cluster.
	ControlPlane *Hosted
}

// Reader reads one cluster.
type Reader struct {
	*control.Env
	Options
}

// Record reads the spec last applied.
func (r *Reader) Record(ctx context.Context) (decide.Record, error) {
	// A record wrongly taken for absent would switch the safety check off.
	stored, storedErr := kube.Confirm[corev1.ConfigMap](ctx, r.Guest.Client, r.Guest.Live, names.OperatorNamespace, names.Record)
	backup, backupErr := kube.Confirm[corev1.ConfigMap](ctx, r.Guest.Client, r.Guest.Live, marks.ManagedConfigNamespace, names.RecordBackup)
	if err := errors.Join(storedErr, backupErr); err != nil {
		return decide.Record{}, err
	}
	record, err := decide.RecordFrom(stored, backup)
	return record, control.Fault("InternalError", err)
}

// Begin reads the operator's own state. It returns what is to be waited for if there is no Network.operator.
func (r *Reader) Begin(ctx context.Context) (s decide.Snapshot, absent *control.Waiting, err error) {
	s.Options = r.Options.Options
	operator, err := Require[operv1.Network](ctx, r.Guest, watchcache.SpecChanges())
	if absent, _ = errors.AsType[*control.Waiting](err); err != nil && absent == nil {
		return s, nil, err
	}
	s.Operator = ptr.Deref(operator, operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: marks.Singleton}})
	s.Record, err = r.Record(ctx)
	return s, absent, err
}

// Proposing reads a whole snapshot. Unlike a pass, it goes on without Network.operator and while Unmanaged.
func (r *Reader) Proposing(ctx context.Context, proposal decide.Proposal) (decide.Snapshot, error) {
	s, _, err := r.Begin(ctx)
	if err != nil {
		return s, err
	}
	s.Proposal, s.Operator.Spec = &proposal, ptr.Deref(s.LostSpec(), s.Operator.Spec)
	if s, err = r.WithCluster(ctx, s); err != nil {
		return s, err
	}
	return r.WithOperands(ctx, s)
}

// WithCluster adds what depends on no spec, and rebuilds a lost record.
func (r *Reader) WithCluster(ctx context.Context, s decide.Snapshot) (_ decide.Snapshot, err error) {
	if s.Cluster, err = kube.Find[configv1.Network](ctx, r.Guest, "", marks.Singleton); err != nil {
		return s, control.Transient("MergeClusterConfig", err)
	}
	if s.Input, err = r.basics(ctx); err == nil && r.Hosted && s.Record.Absent {
		err = requireGuestAPIs(ctx, r.Guest)
	}
	if err == nil && s.Record.Spec == nil {
		var running *decide.Running
		if running, err = readRunning(ctx, r.Guest.Live, s.Options); running != nil {
			s.Record, err = s.RebuildRecord(running)
		}
	}
	if err != nil {
		return s, err
	}
	switch {
	case s.Proposal != nil && s.Proposal.Cluster != nil:
		s.Input.Cluster.Diagnostics = s.Proposal.Cluster.NetworkDiagnostics
	case s.Cluster != nil:
		s.Input.Cluster.Diagnostics = s.Cluster.Spec.NetworkDiagnostics
	default:
		s.Input.Cluster.Diagnostics = s.Record.Notes.Diagnostics
	}
	return s, r.awaitLostFacts(ctx, &s.Input.Cluster, s.Record.Notes)
}

// awaitLostFacts stops at an object that is back without its status, as after a
// restore from a backup. Rendering without that would restart or remove operands.
func (r *Reader) awaitLostFacts(ctx context.Context, cluster *render.Cluster, noted decide.Notes) error {
	if cluster.Platform.Type == "" && noted.Platform != "" {
		return &control.Waiting{For: "Infrastructure/cluster to have its status again; the platform was " + string(noted.Platform)}
	}
	if !noted.Proxied || cluster.Proxy.HTTPProxy != "" || cluster.Proxy.HTTPSProxy != "" {
		return nil
	}
	proxy, err := Require[configv1.Proxy](ctx, r.Guest)
	if err == nil && (proxy.Spec.HTTPProxy != "" || proxy.Spec.HTTPSProxy != "") {
		return &control.Waiting{For: "Proxy/cluster to have its status again"}
	}
	return err
}

// WithOperands adds what the spec depends on. For a spec that is not accepted it stops, and leaves the error to the decision.
func (r *Reader) WithOperands(ctx context.Context, s decide.Snapshot) (decide.Snapshot, error) {
	if err := r.checkSpecs(&s); err != nil {
		return s, err
	}
	if err := r.keepSDN(ctx, s.Record.Spec); err != nil {
		return s, err
	}
	if err := r.liveMigration(ctx, &s); err != nil {
		return s, err
	}
	if err := r.hostMTU(ctx, &s); err != nil {
		return s, err
	}
	verdict, refusal := s.Judge()
	if refusal != nil {
		return s, nil //nolint:nilerr // as said above
	}
	var err error
	if s.Inconvertible, err = r.inconvertible(ctx, s.Record, verdict.Spec); err != nil || len(s.Inconvertible) > 0 {
		return s, err
	}
	in := s.InputFor(verdict)
	steps := []func(context.Context, *render.Input) error{
		r.overrides, r.console, r.systemNamespaces, r.checkSystemNamespaces, r.cloudConfig, r.workloads, r.nodeIdentity, r.upgradeStep, r.tlsProfile,
	}
	if in.Plugin.NodeFacts {
		steps = append(steps, r.controlPlaneNodes, r.offload)
	}
	for _, step := range steps {
		if err := step(ctx, &in); err != nil {
			return s, err
		}
	}
	if err := r.awaitLostSettings(ctx, &in, &s.Record.Notes); err != nil {
		return s, err
	}
	s.Input = in
	err = errors.Join(r.inherited(ctx, &s.Input, s.Record.Notes.Inherited), r.observe(ctx, &s))
	return s, err
}

// observe has the default network read what only it has a use for.
func (r *Reader) observe(ctx context.Context, s *decide.Snapshot) (err error) {
	in, noted := &s.Input, s.Record.Notes
	observe := r.Observed(&in.Spec).Observe
	if observe == nil {
		return nil
	}
	cluster := plugin.Cluster{
		Reader: r.Guest.Client, Live: r.Guest.Live, Operator: s.Operator.UID,
		Inventory: func(ctx context.Context) ([]apply.Ref, error) { return inventory.Read(ctx, r.Guest) },
	}
	if r.Hosted {
		cluster.Management = r.Management.Client
	}
	in.Live.DefaultMasquerade, in.Live.Notes = noted.DefaultMasquerade, map[string]string{}
	maps.Copy(in.Live.Notes, noted.Plugin)
	s.Defaults, err = observe(ctx, cluster, in)
	return err
}

// hostMTU judges a spec by the probe's result only if it must: that may be older than an MTU migration.
func (r *Reader) hostMTU(ctx context.Context, s *decide.Snapshot) error {
	result, err := kube.Find[corev1.ConfigMap](ctx, r.Guest, names.OperatorNamespace, names.MTUResult)
	if s.Probed = result != nil; !s.Probed {
		return err
	}
	if mtu, err := strconv.Atoi(strings.TrimSpace(result.Data["mtu"])); err == nil && mtu > 0 {
		s.Input.Cluster.HostMTU = mtu
	}
	if !s.NeedsHostMTU() {
		return nil
	}
	if s.HostMTU = s.Input.Cluster.HostMTU; s.HostMTU == 0 {
		return control.Transient(ProbeFailed, fmt.Errorf("key mtu of ConfigMap %s/%s is %.20q, not a positive number; delete the ConfigMap to probe again",
			names.OperatorNamespace, names.MTUResult, result.Data["mtu"]))
	}
	return nil
}

// Convert calls a converter with the features that the spec's migration names.
func Convert(ctx context.Context, converter plugin.Converter, spec *operv1.NetworkSpec, run plugin.Run) ([]plugin.Conversion, error) {
	return converter.Convert(ctx, run, ptr.Deref(spec.Migration.Features, operv1.FeaturesMigration{EgressFirewall: true, EgressIP: true, Multicast: true}))
}

// With returns the conversions that have an outcome.
func With(conversions []plugin.Conversion, outcome plugin.Outcome) []plugin.Conversion {
	return slices.DeleteFunc(slices.Clone(conversions), func(c plugin.Conversion) bool { return c.Outcome != outcome })
}

// ForController returns the input that a side controller's objects are patched with. It has
// the spec last applied, so that a refused one holds up no certificate.
func (r *Reader) ForController(ctx context.Context) (render.Input, error) {
	in, inErr := r.basics(ctx)
	record, recordErr := r.Record(ctx)
	in.Spec = ptr.Deref(record.Spec, in.Spec)
	return in, errors.Join(inErr, recordErr)
}
