package pass

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/plugin"
)

const (
	migrationFailed = "NetworkTypeMigrationFailed"
	// maxNamed keeps a condition readable. A plan names them all.
	maxNamed = 25
)

// migrationTarget is empty unless the spec is part of a plugin migration.
func migrationTarget(spec *operv1.NetworkSpec) operv1.NetworkType {
	if spec.Migration == nil {
		return ""
	}
	return operv1.NetworkType(spec.Migration.NetworkType)
}

// conversion is one job for the plugin's converter, and what a look at the cache says it would do.
type conversion struct {
	// crd is empty except when retiring one.
	crd string
	do  func(context.Context, plugin.Run) ([]plugin.Conversion, error)
	to  operv1.NetworkType

	outstanding []plugin.Conversion
	err         error
}

func (c *conversion) with(outcome plugin.Outcome) []plugin.Conversion {
	return slices.DeleteFunc(slices.Clone(c.outstanding), func(c plugin.Conversion) bool { return c.Outcome != outcome })
}

// survey finds out what there is to convert, before the status hears of the
// pass. It never fails one: the network itself comes first.
func (p *pass) survey(ctx context.Context) error {
	if p.Plugin == nil || p.Plugin.Converter == nil {
		return nil
	}
	p.conversions = p.conversionJobs()
	for _, job := range p.conversions {
		job.outstanding, job.err = job.do(ctx, plugin.Run{To: job.to, Reader: p.env.Guest.Client})
		left := slices.Concat(job.with(plugin.Convertible), job.with(plugin.Waiting))
		if len(left) > 0 && job.to == p.input.Spec.DefaultNetwork.Type {
			p.output.Steps = append(p.output.Steps, fmt.Sprintf("migrating to %s, with %d left to do, such as %s", job.to, len(left), left[0]))
		}
	}
	return nil
}

func (p *pass) conversionJobs() (jobs []*conversion) {
	spec, converter := &p.input.Spec, p.Plugin.Converter
	if target := migrationTarget(spec); target != "" {
		features := ptr.Deref(spec.Migration.Features, operv1.FeaturesMigration{EgressFirewall: true, EgressIP: true, Multicast: true})
		return []*conversion{{to: target, do: func(ctx context.Context, run plugin.Run) ([]plugin.Conversion, error) {
			return converter.Convert(ctx, run, features)
		}}}
	}
	if _, ours := ownMTU(p.Plugin, spec); !ours {
		return nil
	}
	for _, ref := range p.inventory.stored {
		if ref.Resource == crdResource && !slices.Contains(p.inventory.wanted, ref) {
			jobs = append(jobs, &conversion{crd: ref.Name, to: spec.DefaultNetwork.Type, do: func(ctx context.Context, run plugin.Run) ([]plugin.Conversion, error) {
				return converter.Retire(ctx, run, ref.Name)
			}})
		}
	}
	return jobs
}

// convert writes only once the plugin has changed: until then the old one needs
// its settings, and the migration can be called off. It reports from the start.
func (p *pass) convert(ctx context.Context) error {
	var errs []error
	var problems []string
	for _, job := range p.conversions {
		if job.to == p.input.Spec.DefaultNetwork.Type && len(job.with(plugin.Convertible)) > 0 {
			// Sources are cleared and deleted on what is read here, so it must not be stale.
			job.outstanding, job.err = job.do(ctx, plugin.Run{To: job.to, Reader: p.env.Guest.Live, Writer: client.WithFieldOwner(p.env.Guest.Client, names.Operator)})
			for _, done := range job.with(plugin.Convertible) {
				logr.FromContextOrDiscard(ctx).Info("converted", "object", done.Object, "detail", done.Detail)
			}
			p.again = retry.Sooner(p.again, ignoredRetry)
		}
		errs = append(errs, job.err)
		for _, problem := range job.with(plugin.Inconvertible) {
			problems = append(problems, problem.String())
		}
	}
	if len(problems) == 0 {
		return control.Transient(migrationFailed, errors.Join(errs...))
	}
	if rest := len(problems) - maxNamed; rest > 0 {
		problems = append(problems[:maxNamed], fmt.Sprintf("and %d more, which 'netop plan' lists", rest))
	}
	return control.Fault(migrationFailed, errors.Join(fmt.Errorf("not converted:\n%s", strings.Join(problems, "\n")), errors.Join(errs...)))
}

// leftToMigration tells why pruning must forget an object, if it must.
func (p *pass) leftToMigration(ref apply.Ref) (reason string) {
	switch {
	case p.Plugin != nil && p.Plugin.Converter != nil && ref.Group == p.Plugin.Converter.Group():
		return "it may hold users' settings, and goes with its CRD"
	case migrationTarget(&p.input.Spec) != "" && ref.Group == "" && ref.Resource == "namespaces":
		return "its deletion would hang while the network is down"
	}
	return ""
}

// foreseeConversions also corrects what a dry run of pruning says of a CRD that is about to be emptied.
func (f *forecast) foreseeConversions() error {
	var errs []error
	for _, job := range f.conversions {
		f.result.Conversions, errs = append(f.result.Conversions, job.outstanding...), append(errs, job.err)
		if job.err != nil || len(job.outstanding) == 0 || len(job.with(plugin.Inconvertible)) > 0 {
			continue
		}
		for n, change := range f.result.Changes {
			if change.Resource == crdResource && change.Name == job.crd && change.Action == apply.Kept {
				f.result.Changes[n].Action, f.result.Changes[n].Reason = apply.Deleted, ""
			}
		}
	}
	return errors.Join(errs...)
}
