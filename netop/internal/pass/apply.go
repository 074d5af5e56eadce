package pass

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/fight"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

const (
	applyFailed  = "ApplyOperatorConfig"
	ignoredRetry = 5 * time.Second

	// HostedSet is the applied set of every hosted cluster.
	HostedSet = "hosted"
)

// ApplyOptions are those of a standalone cluster's main pass.
func ApplyOptions() apply.Options {
	return apply.Options{
		FieldManager: manager,
		Set:          names.Standalone,
		Fingerprints: client.ObjectKey{Namespace: names.OperatorNamespace, Name: "applied-fingerprints"},
		Supersedes:   []string{names.Operator},
	}
}

func (p *pass) applierOf(options apply.Options) (_ *apply.Applier, err error) {
	if applier := p.appliers[options.Set]; applier != nil {
		return applier, nil
	}
	options.FieldManager, options.Live, options.Clock = manager, p.env.Guest.Live, p.env.Clock
	if hosted := p.Facts.Hosted; hosted != nil {
		options.Clusters = map[string]apply.Cluster{
			names.ManagementCluster: {Client: p.env.Management.Client, Live: p.env.Management.Live, Namespace: hosted.Namespace},
		}
	}
	p.appliers[options.Set], err = apply.New(p.env.Guest.Client, options)
	return p.appliers[options.Set], err
}

func (p *pass) apply(ctx context.Context) error {
	p.guardRequests()
	changes, err := p.applier.Apply(ctx, p.output.Objects)
	err = errors.Join(p.setFightsAside(changes, err), ctx.Err())
	if err != nil && ctx.Err() == nil && p.awaitsFirstCertificates(changes) {
		err, p.again = nil, control.Sooner(p.again, time.Second)
	}
	p.report(ctx, changes)
	p.Status.SetPass(p.summary())
	p.announceAdditions(ctx, changes)
	return control.Transient(applyFailed, err)
}

// setFightsAside returns the failures in err. A fight over one object must not
// hold up pruning or the published status, so it is reported last.
func (p *pass) setFightsAside(changes []apply.Change, err error) error {
	var failures []error
	for _, change := range changes {
		if change.Retry > 0 {
			p.fights, p.again = append(p.fights, change.Err), control.Sooner(p.again, change.Retry)
		} else if change.Err != nil && errors.Is(err, change.Err) {
			failures = append(failures, change.Err)
		}
	}
	return errors.Join(failures...)
}

func (p *pass) reportFights(context.Context) error {
	return control.Fault(fight.Reason, errors.Join(p.fights...))
}

// report logs what changed, and has an ignored failure tried again.
func (p *pass) report(ctx context.Context, changes []apply.Change) {
	p.Metrics.Changes(changes)
	log := logr.FromContextOrDiscard(ctx)
	for _, change := range changes {
		switch change.Action {
		case apply.Unchanged, apply.Held, apply.Kept, apply.Contested:
		case apply.Failed:
			log.V(1).Info("failed", "error", change.Err.Error())
			if !kube.IsMissing(change.Err) && !apierrors.IsForbidden(change.Err) {
				p.again = control.Sooner(p.again, ignoredRetry)
			}
		default:
			log.Info(strings.TrimSuffix(string(change.Action)+": "+change.Reason, ": "), "object", change.Object())
		}
	}
}
