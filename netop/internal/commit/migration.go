package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/internal/snapshot"
	"example.com/netop/plugin"
)

// maxNamed keeps a condition readable. A plan names them all.
const maxNamed = 25

// conversion is one job for the plugin's converter, and what a look at the cache says it would do.
type conversion struct {
	// crd is empty except when retiring one.
	crd string
	do  func(context.Context, plugin.Run) ([]plugin.Conversion, error)
	to  operv1.NetworkType

	outstanding []plugin.Conversion
	err         error
}

// survey finds out what there is to convert, and returns the steps that the status must
// hear of. It never fails a pass: the network itself comes first.
func (c *Committer) survey(ctx context.Context, s decide.Snapshot, d decide.Decision, l listing) (jobs []conversion, steps []string) {
	if s.Plugin == nil || s.Plugin.Converter == nil {
		return nil, nil
	}
	converter, running := s.Plugin.Converter, d.Spec.DefaultNetwork.Type
	if target := config.MigrationTarget(&d.Spec); target != "" {
		jobs = append(jobs, conversion{to: target, do: func(ctx context.Context, run plugin.Run) ([]plugin.Conversion, error) {
			if s.Proposal != nil && target != running {
				run.Uncached = c.env.Guest.Live
			}
			return snapshot.Convert(ctx, converter, &d.Spec, run)
		}})
	} else if s.Running(&d.Spec).Render != nil {
		for _, ref := range l.stored {
			if ref.Resource == decide.CRDResource && !slices.Contains(l.wanted, ref) {
				jobs = append(jobs, conversion{crd: ref.Name, to: running, do: func(ctx context.Context, run plugin.Run) ([]plugin.Conversion, error) {
					return converter.Retire(ctx, run, ref.Name)
				}})
			}
		}
	}
	for n := range jobs {
		c.witness.stir() // nothing says that a converter is pure
		job := &jobs[n]
		job.outstanding, job.err = job.do(ctx, plugin.Run{To: job.to, Reader: c.env.Guest.Client})
		if left := slices.Concat(snapshot.With(job.outstanding, plugin.Convertible), snapshot.With(job.outstanding, plugin.Waiting)); len(left) > 0 && job.to == running {
			steps = append(steps, fmt.Sprintf("migrating to %s, with %d left to do, such as %s", job.to, len(left), left[0]))
		}
	}
	return jobs, steps
}

// convert writes only once the plugin has changed: until then the old one needs
// its settings, and the migration can be called off. It reports from the start.
func (c *Committer) convert(ctx context.Context, d decide.Decision, jobs []conversion) error {
	var errs []error
	var problems []string
	for _, job := range jobs {
		if job.to == d.Spec.DefaultNetwork.Type && len(snapshot.With(job.outstanding, plugin.Convertible)) > 0 {
			// Sources are cleared and deleted on what is read here, so it must not be stale.
			job.outstanding, job.err = job.do(ctx, plugin.Run{To: job.to, Reader: c.env.Guest.Live, Writer: client.WithFieldOwner(c.env.Guest.Client, names.Operator)})
			for _, done := range snapshot.With(job.outstanding, plugin.Convertible) {
				logr.FromContextOrDiscard(ctx).Info("converted", "object", done.Object, "detail", done.Detail)
			}
			c.comeBackIn(ignoredRetry)
		}
		errs = append(errs, job.err)
		for _, problem := range snapshot.With(job.outstanding, plugin.Inconvertible) {
			problems = append(problems, problem.String())
		}
	}
	if len(problems) == 0 {
		return control.Transient(snapshot.MigrationFailed, errors.Join(errs...))
	}
	if rest := len(problems) - maxNamed; rest > 0 {
		problems = append(problems[:maxNamed], fmt.Sprintf("and %d more, which 'netop plan' lists", rest))
	}
	return control.Fault(snapshot.MigrationFailed, errors.Join(fmt.Errorf("not converted:\n%s", strings.Join(problems, "\n")), errors.Join(errs...)))
}

// foreseeConversions also corrects what a dry run of pruning says of a CRD that is about to be emptied.
func (f *Forecast) foreseeConversions(jobs []conversion) error {
	var errs []error
	for _, job := range jobs {
		f.Conversions, errs = append(f.Conversions, job.outstanding...), append(errs, job.err)
		if job.err != nil || len(job.outstanding) == 0 || len(snapshot.With(job.outstanding, plugin.Inconvertible)) > 0 {
			continue
		}
		for n, change := range f.Changes {
			if change.Resource == decide.CRDResource && change.Name == job.crd && change.Action == apply.Kept {
				f.Changes[n].Action, f.Changes[n].Reason = apply.Deleted, ""
			}
		}
	}
	return errors.Join(errs...)
}

// Preflight is what a migration from OpenShiftSDN would meet.
type Preflight struct {
	To          operv1.NetworkType
	Blockers    []config.Blocker
	Conversions []plugin.Conversion
	Reboots     int
}

// Preflight only reads. It returns nil unless the cluster runs OpenShiftSDN, and has not begun to leave it.
func (c *Committer) Preflight(ctx context.Context, proposal decide.Proposal) (*Preflight, error) {
	own := c.Snapshot.Plugin
	if own == nil || own.Rules.Type != operv1.NetworkTypeOpenShiftSDN || own.Converter == nil {
		return nil, nil
	}
	s, _, err := c.read.Begin(ctx)
	if err == nil {
		s, err = c.read.WithCluster(ctx, s)
	}
	applied := s.Record.Spec
	if err != nil || applied == nil || applied.DefaultNetwork.Type != own.Rules.Type || config.MigrationTarget(applied) != "" {
		return nil, err
	}
	if proposal.Cluster == nil && s.Cluster != nil {
		proposal.Cluster = &s.Cluster.Spec
	}
	spec := config.Merge(cmp.Or(proposal.Operator, s.LostSpec(), &s.Operator.Spec), proposal.Cluster)
	asked := ptr.Deref(spec.Migration, operv1.NetworkMigration{})
	spec.DefaultNetwork.Type, spec.Migration = own.Rules.Type, &operv1.NetworkMigration{Features: asked.Features}

	// Live, the pools reboot twice. Offline they do once, and the administrator once.
	p := &Preflight{To: operv1.NetworkTypeOVNKubernetes, Blockers: config.Blockers(spec, s.Environment(&s.Input)), Reboots: 2}
	if applied.Migration != nil && applied.Migration.MTU != nil {
		p.Blockers = append(p.Blockers, config.Blocker{Reason: "MTUMigration", Problem: config.Problem{Field: "spec.migration.mtu", Message: "is under way: finish it first"}})
	}
	p.Conversions, err = snapshot.Convert(ctx, own.Converter, spec, plugin.Run{To: p.To, Reader: c.env.Guest.Client, Uncached: c.env.Guest.Live})
	return p, err
}
