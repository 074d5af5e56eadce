package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/decide"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// Forecast is what passes would do, until there was nothing left.
type Forecast struct {
	Warnings    []config.Problem
	Changes     []apply.Change
	Rollouts    []Rollout
	Inherited   []string
	Reboots     []string
	Conversions []plugin.Conversion
}

// Predict writes nothing. The committer's clients must not cache. A refused spec is a [*config.Error].
func (c *Committer) Predict(ctx context.Context, proposal decide.Proposal) (f Forecast, err error) {
	s, err := c.read.Proposing(ctx, proposal)
	if err != nil {
		return f, err
	}
	verdict, err := s.Judge()
	if f.Warnings = verdict.Warnings; verdict.AssumedMTU {
		f.warn("spec.defaultNetwork", fmt.Sprintf("%v; this plan takes it to be %d", decide.ErrNoHostMTU, verdict.HostMTU))
	}
	if err == nil {
		s, err = c.tryDefaults(ctx, s, verdict.Spec)
	}
	var d decide.Decision // the last, in which nothing is held back any more
	if err == nil {
		d, f.Rollouts, err = c.playOut(ctx, s)
	}
	var l listing
	if err == nil {
		l, err = c.list(ctx, d)
	}
	if err != nil {
		return f, err
	}
	applied, applyErr := l.applier.Diff(ctx, d.Objects)
	applyErr = errors.Join(applyErr, c.failHomeless(ctx, applied))
	pruned, pruneErr := l.applier.Prune(ctx, l.stored, l.wanted, apply.PruneOptions{
		DryRun: true, Decide: c.pruning(d.Prunes, l, func() (bool, error) { return true, nil }),
	})
	for _, change := range slices.Concat(applied, pruned) {
		for _, addition := range change.Additions {
			f.warn(change.Object(), fmt.Sprintf("has %s; %s", addition, additionAdvice))
		}
		for _, removed := range change.Removed {
			f.warn(change.Object(), fmt.Sprintf("%s %s", removalCause, removed.Path))
		}
		if change.Action != apply.Unchanged && change.Action != apply.Held && change.Action != apply.Forgotten {
			f.Changes = append(f.Changes, change)
		}
	}
	for _, workload := range d.Inherited {
		ref := apply.Ref{Cluster: decide.ClusterOf(workload), Namespace: workload.GetNamespace(), Name: workload.GetName()}
		f.Inherited = append(f.Inherited, apply.Change{Ref: ref, Kind: workload.GetKind()}.Object())
	}
	if !c.env.Hosted {
		f.Reboots = reboots(s, d.Published, f.Changes)
	}
	conversions, _ := c.survey(ctx, s, d, l)
	err = errors.Join(applyErr, pruneErr, f.foreseeConversions(conversions))
	return f, err
}

func (f *Forecast) warn(field, message string) {
	f.Warnings = append(f.Warnings, config.Problem{Field: field, Message: message})
}

// Observe returns the input that a pass would render. It assumes no MTU, and so may start the prober.
func (c *Committer) Observe(ctx context.Context) (render.Input, error) {
	s, err := c.read.Proposing(ctx, decide.Proposal{})
	if err == nil && s.Record.Absent && s.Record.Notes.Sum == "" { // a record that was rebuilt has no spec to restore
		err = c.requireSpec(ctx, decide.Snapshot{Operator: s.Operator})
	}
	if err == nil && s.NeedsHostMTU() {
		err = c.probe(ctx, s, true)
		c.retireProber(ctx)
	}
	var verdict decide.Verdict
	if err == nil {
		verdict, err = s.Judge()
	}
	if err == nil {
		s, err = c.tryDefaults(ctx, s, verdict.Spec)
	}
	if err == nil {
		verdict, err = s.Judge()
	}
	if err != nil {
		return render.Input{}, err
	}
	return s.InputFor(verdict), nil
}

// tryDefaults has the API server judge an accepted spec and add the CRD's defaults, by a dry run.
func (c *Committer) tryDefaults(ctx context.Context, s decide.Snapshot, spec *operv1.NetworkSpec) (_ decide.Snapshot, err error) {
	if equality.Semantic.DeepEqual(*spec, s.Operator.Spec) {
		return s, nil
	}
	trial := s.Operator.DeepCopy()
	trial.Spec = *spec.DeepCopy()
	trial.Spec.ManagementState = cmp.Or(trial.Spec.ManagementState, operv1.Managed)
	if trial.UID == "" {
		err = c.env.Guest.Create(ctx, trial, client.DryRunAll)
	} else {
		err = c.env.Guest.Update(ctx, trial, client.DryRunAll)
	}
	if refusal := config.Rejection(err); refusal != nil {
		return s, refusal
	}
	if err != nil {
		return s, fmt.Errorf("trying the spec on Network.operator/cluster: %w", err)
	}
	trial.Spec.Migration = spec.Migration
	s.Proposal = &decide.Proposal{Operator: &trial.Spec, Cluster: s.Proposal.Cluster}
	return s, nil
}

// reboots lists what the machine config operator would react to.
func reboots(s decide.Snapshot, will configv1.NetworkStatus, changes []apply.Change) (causes []string) {
	for _, change := range changes {
		restyled := len(change.Fields) > 0 && !changesField(change, "spec")
		if change.Resource == "machineconfigs" && change.Action != apply.Failed && !restyled {
			causes = append(causes, change.String())
		}
	}
	if s.Cluster == nil || s.Record.Spec == nil {
		return causes
	}
	was := s.Cluster.Status
	if m := s.Migration; m != nil && m.Step == decide.Deploying {
		causes = append(causes, "a live migration reboots every node twice")
	} else if (m == nil || m.Underway()) && !equality.Semantic.DeepEqual(was.Migration, will.Migration) {
		causes = append(causes, "status.migration of Network.config changes")
	}
	if noProxy := s.Input.Cluster.Proxy.NoProxy; noProxy != "" && noProxy != "*" &&
		(!slices.Equal(was.ClusterNetwork, will.ClusterNetwork) || !slices.Equal(was.ServiceNetwork, will.ServiceNetwork)) {
		causes = append(causes, "the address ranges in the cluster's noProxy change")
	}
	return causes
}

func changesField(change apply.Change, path string) bool {
	return slices.ContainsFunc(change.Fields, func(field apply.FieldChange) bool { return strings.HasPrefix(field.Path, path) })
}
