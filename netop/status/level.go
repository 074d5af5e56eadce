package status

import (
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"

	"example.com/internal/kube"
)

// survey is how far the workloads have come.
type survey struct {
	tracked []liveWorkload
	// pending has a line for each workload that is progressing.
	pending []line
	reached bool
}

// line is one line of the Progressing message.
type line struct{ subject, detail string }

func (m *Manager) survey(ctx context.Context, clusters Clusters, plan plan, installed bool) (survey, error) {
	tracked, err := m.tracked(ctx, clusters, plan)
	if err != nil {
		return survey{}, err
	}
	// An operator that names its workloads may have none.
	hasAll := len(tracked) > 0 || m.options.Operator.byName() && plan.rendered
	s := survey{tracked: tracked, reached: hasAll && plan.complete() && len(plan.steps()) == 0}
	for _, w := range tracked {
		if detail := w.pending(m.options.Version, installed, plan.Unmanaged); detail != "" {
			s.pending = append(s.pending, line{w.String(), detail})
		}
		if w.version != m.options.Version || w.Critical && (!w.observed || w.podsPending(installed) != "") {
			s.reached = false
		}
	}
	for _, w := range plan.Workloads {
		if !w.Critical || slices.ContainsFunc(tracked, func(t liveWorkload) bool { return t.sameAs(w) }) {
			continue
		}
		deployed, err := isDeployed(ctx, clusters, w, installed)
		if err != nil {
			return survey{}, err
		}
		s.reached = s.reached && deployed
		if !deployed && !plan.Unmanaged {
			s.pending = append(s.pending, line{w.String(), "has not been deployed yet"})
		}
	}
	if !hasAll && len(s.pending) == 0 && (!installed || !m.options.Operator.byName()) {
		s.pending = []line{{subject: "No workload has been deployed yet"}}
	}
	return s, nil
}

// VersionReached tells whether the operands run the target version: a complete
// render has no step left, every tracked workload has that version, and every
// critical one has rolled out. It reads afresh and writes nothing.
func (m *Manager) VersionReached(ctx context.Context, clusters Clusters) (bool, error) {
	if err := clusters.check(m.options.Hosted); err != nil {
		return false, err
	}
	clusters, plan := clusters.readBy(m.options.Operator), m.currentPlan()
	if !plan.complete() || len(plan.steps()) > 0 {
		return false, nil
	}
	installed := m.noteInstalled(false)
	if !installed {
		operator, err := kube.Find[configv1.ClusterOperator](ctx, clusters.Guest, "", m.options.Operator.Name)
		if err != nil {
			return false, err
		}
		installed = readLastSeen(operator).installed(conditionsOf(operator))
	}
	s, err := m.survey(ctx, clusters, plan, installed)
	return s.reached, err
}

// noteInstalled returns whether the installation has ended, which is never undone.
func (m *Manager) noteInstalled(installed bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.installed = m.installed || installed
	return m.installed
}

// Rollout is the progress of one tracked workload.
type Rollout struct {
	Workload

	// Version is the release that the workload was last rendered for.
	Version string
	// Desired, Updated and Available count pods.
	Desired, Updated, Available int32
	// Pending says why the workload causes Progressing. Empty: it does not.
	Pending string
	// Hung is true if the operator has marked the rollout as hung.
	Hung bool
}

// Inspect returns the progress of every tracked workload, and writes nothing.
// Of options it uses Operator, Hosted and Version; an empty Version means the one that
// the cluster's operator is working towards.
func Inspect(ctx context.Context, clusters Clusters, options Options) ([]Rollout, error) {
	if err := errors.Join(clusters.check(options.Hosted), options.Operator.check()); err != nil {
		return nil, err
	}
	if options.Operator.byName() {
		return nil, errors.New("status: Inspect finds workloads by label, so Options.Operator needs a Config, and not ByName")
	}
	config, err := options.Operator.findConfig(ctx, clusters.Guest)
	if err != nil {
		return nil, fmt.Errorf("reading the object of operator %s: %w", options.Operator.Name, err)
	}
	operator, err := kube.Find[configv1.ClusterOperator](ctx, clusters.Guest, "", options.Operator.Name)
	if err != nil {
		return nil, err
	}
	tracked, err := listTracked(ctx, clusters, options, relatedWorkloads(operator))
	if err != nil {
		return nil, err
	}
	if options.Version == "" && config != nil {
		options.Version = config.Status.Version
	}
	unmanaged := options.Version == "" || config != nil && config.Spec.ManagementState == operv1.Unmanaged
	installed := readLastSeen(operator).installed(conditionsOf(operator))
	rollouts := make([]Rollout, len(tracked))
	for i, w := range tracked {
		rollouts[i] = Rollout{
			Workload: w.Workload, Version: w.version,
			Desired: w.desired, Updated: w.updated, Available: w.available,
			Pending: w.pending(options.Version, installed, unmanaged), Hung: w.markedHung,
		}
	}
	return rollouts, nil
}

// relatedWorkloads are those that a ClusterOperator, which may be nil, lists as its own. They have no kind.
func relatedWorkloads(operator *configv1.ClusterOperator) (own []Workload) {
	if operator == nil {
		return nil
	}
	for _, related := range operator.Status.RelatedObjects {
		if related.Group == appsv1.GroupName {
			own = append(own, Workload{Namespace: related.Namespace, Name: related.Name})
		}
	}
	return own
}
