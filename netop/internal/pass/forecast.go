package pass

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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/plugin"
)

const assumedHostMTU = 1500

// Forecast is what passes would do, until there was nothing left.
type Forecast struct {
	Warnings    []config.Problem
	Changes     []apply.Change
	Rollouts    []Rollout
	Reboots     []string
	Conversions []plugin.Conversion
}

// forecast is a pass that writes nothing.
type forecast struct {
	*pass

	proposed struct {
		operator *operv1.NetworkSpec
		cluster  *configv1.NetworkSpec
	}
	result Forecast
}

// Predict takes the specs to put in place of the cluster's own; nil keeps one.
// env must not cache. A refused spec is a [*config.Error].
func Predict(ctx context.Context, env *control.Env, options Options, operator *operv1.NetworkSpec, cluster *configv1.NetworkSpec) (Forecast, error) {
	f := &forecast{pass: &pass{reconciler: newReconciler(env, options)}}
	f.proposed.operator, f.proposed.cluster = operator, cluster
	err := f.run(ctx, f.observe, f.propose, f.assumeMTU, f.resolve, f.checkSwitch, f.gather, f.tryDefaults, f.playOut, f.survey, f.compare)
	f.result.Warnings = append(f.result.Warnings, f.warned...)
	return f.result, err
}

func (f *forecast) warn(field, message string) {
	f.result.Warnings = append(f.result.Warnings, config.Problem{Field: field, Message: message})
}

// observe, unlike a real pass, goes on without Network.operator and while Unmanaged.
func (f *forecast) observe(ctx context.Context) (err error) {
	if f.operator, err = kube.Find[operv1.Network](ctx, f.env.Guest, "", names.Singleton); err != nil {
		return err
	}
	if f.operator == nil {
		f.operator = &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}}
	}
	if f.record, err = readRecord(ctx, f.env.Guest); err != nil {
		return err
	}
	return f.observeCluster(ctx)
}

func (f *forecast) propose(context.Context) error {
	spec := f.operator.Spec.DeepCopy()
	if proposed := f.proposed.operator; proposed != nil {
		spec = proposed.DeepCopy()
	}
	if proposed := f.proposed.cluster; proposed != nil {
		if err := config.ValidateCluster(proposed, f.environment); err != nil {
			return err
		}
		if f.cluster == nil {
			f.cluster = &configv1.Network{}
		}
		f.cluster.Spec = *proposed
	}
	if spec.ManagementState == operv1.Unmanaged {
		f.warn("spec.managementState", "nothing is changed until this is Managed again")
	}
	if err := f.merge(spec); err != nil {
		return err
	}
	if overridden(spec, f.spec) && overridden(spec, &f.operator.Spec) { // ranges left as they were are no attempt to change them
		f.warn("spec", "clusterNetwork, serviceNetwork and defaultNetwork.type are taken from Network.config, and would be put back: change them there")
	}
	return nil
}

func overridden(asked, merged *operv1.NetworkSpec) bool {
	return len(asked.ClusterNetwork) > 0 && !slices.Equal(asked.ClusterNetwork, merged.ClusterNetwork) ||
		len(asked.ServiceNetwork) > 0 && !slices.Equal(asked.ServiceNetwork, merged.ServiceNetwork) ||
		asked.DefaultNetwork.Type != "" && !strings.EqualFold(string(asked.DefaultNetwork.Type), string(merged.DefaultNetwork.Type))
}

func (f *forecast) assumeMTU(ctx context.Context) error {
	needed, found, err := f.readMTU(ctx)
	if needed && !found && err == nil {
		f.environment.HostMTU = assumedHostMTU
		f.warn("spec.defaultNetwork", fmt.Sprintf("the nodes' MTU has not been probed yet; this plan takes it to be %d", assumedHostMTU))
	}
	return err
}

// tryDefaults has the API server judge the spec and add the CRD's defaults, by a dry run.
func (f *forecast) tryDefaults(ctx context.Context) (err error) {
	if equality.Semantic.DeepEqual(f.input.Spec, f.operator.Spec) {
		return nil
	}
	trial := f.operator.DeepCopy()
	trial.Spec = *f.input.Spec.DeepCopy()
	trial.Spec.ManagementState = cmp.Or(trial.Spec.ManagementState, operv1.Managed)
	if trial.UID == "" {
		err = f.env.Guest.Create(ctx, trial, client.DryRunAll)
	} else {
		err = f.env.Guest.Update(ctx, trial, client.DryRunAll)
	}
	if rejection, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) && rejection.ErrStatus.Details != nil {
		refusal := &config.Error{Verdict: config.Invalid}
		for _, cause := range rejection.ErrStatus.Details.Causes {
			refusal.Problems = append(refusal.Problems, config.Problem{Field: cause.Field, Message: cause.Message})
		}
		return refusal
	}
	if err != nil {
		return fmt.Errorf("trying the spec on Network.operator/cluster: %w", err)
	}
	f.input.Spec = f.ours(trial.Spec)
	return nil
}

// compare takes the last render, in which nothing is held back any more.
func (f *forecast) compare(ctx context.Context) error {
	if err := f.refuseOwnState(); err != nil {
		return err
	}
	if _, err := f.encodeRecord(); err != nil {
		return err
	}
	applied, applyErr := f.applier.Diff(ctx, f.output.Objects)
	f.warnOfAdditions(applied)
	pruned, pruneErr := f.applier.Prune(ctx, f.inventory.stored, f.inventory.wanted, apply.PruneOptions{
		DryRun: true, Decide: f.pruning(func() (bool, error) { return true, nil }),
	})
	for _, change := range slices.Concat(applied, pruned) {
		if change.Action != apply.Unchanged && change.Action != apply.Held && change.Action != apply.Forgotten {
			f.result.Changes = append(f.result.Changes, change)
		}
	}
	if !f.env.Hosted {
		f.result.Reboots = f.reboots()
	}
	return errors.Join(applyErr, pruneErr, f.foreseeConversions())
}

// reboots lists what the machine config operator would react to.
func (f *forecast) reboots() (causes []string) {
	for _, change := range f.result.Changes {
		restyled := len(change.Fields) > 0 && !changesField(change, "spec")
		if change.Resource == "machineconfigs" && change.Action != apply.Failed && !restyled {
			causes = append(causes, change.String())
		}
	}
	if f.cluster == nil || f.record.spec == nil {
		return causes
	}
	was, will := f.cluster.Status, f.networkStatus(f.cluster.Status)
	if !equality.Semantic.DeepEqual(was.Migration, will.Migration) {
		causes = append(causes, "status.migration of Network.config changes")
	}
	if noProxy := f.input.Cluster.Proxy.NoProxy; noProxy != "" && noProxy != "*" &&
		(!slices.Equal(was.ClusterNetwork, will.ClusterNetwork) || !slices.Equal(was.ServiceNetwork, will.ServiceNetwork)) {
		causes = append(causes, "the address ranges in the cluster's noProxy change")
	}
	return causes
}

func changesField(change apply.Change, path string) bool {
	return slices.ContainsFunc(change.Fields, func(field apply.FieldChange) bool { return strings.HasPrefix(field.Path, path) })
}
