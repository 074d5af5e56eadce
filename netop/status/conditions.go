package status

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	available   = "Available"
	progressing = "Progressing"
	degraded    = "Degraded"
	upgradeable = "Upgradeable"
)

// conditions has at most one condition of each type.
type conditions []operv1.OperatorCondition

func (c conditions) find(conditionType string) *operv1.OperatorCondition {
	if i := slices.IndexFunc(c, func(condition operv1.OperatorCondition) bool { return condition.Type == conditionType }); i >= 0 {
		return &c[i]
	}
	return nil
}

func (c conditions) isTrue(conditionType string) bool {
	condition := c.find(conditionType)
	return condition != nil && condition.Status == operv1.ConditionTrue
}

// set moves the transition time only if the status changes.
func (c *conditions) set(now time.Time, conditionType string, status operv1.ConditionStatus, reason Reason, message string) {
	condition := c.find(conditionType)
	if condition == nil {
		*c = append(*c, operv1.OperatorCondition{Type: conditionType})
		condition = &(*c)[len(*c)-1]
	}
	if condition.Status != status || condition.LastTransitionTime.IsZero() {
		condition.LastTransitionTime = metav1.NewTime(now).Rfc3339Copy()
	}
	condition.Status, condition.Reason, condition.Message = status, string(reason), message
}

func conditionsOf(operator *configv1.ClusterOperator) (found conditions) {
	if operator == nil {
		return nil
	}
	for _, c := range operator.Status.Conditions {
		found = append(found, operv1.OperatorCondition{
			Type: string(c.Type), Status: operv1.ConditionStatus(c.Status),
			LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return found
}

// publishedConditions are those of the operator's object. If that is new or gone,
// the ClusterOperator remembers them.
func (r *run) publishedConditions() (published conditions) {
	if r.config != nil {
		published = slices.Clone(r.config.Status.Conditions)
	}
	if published.find(available) == nil {
		for _, condition := range conditionsOf(r.operator) {
			if published.find(condition.Type) == nil {
				published = append(published, condition)
			}
		}
	}
	return published
}

func (r *run) decideDegraded() {
	var first *Failure
	for _, failure := range r.failuresAt(r.now) {
		switch {
		case failure.Shown && first == nil:
			first = &failure
		case !failure.Shown && failure.Source != sourceStatus: // the Sync that has it is retried anyway
			r.wakeIn(failure.Since.Add(gracePeriod).Sub(r.now))
		}
	}
	// What an earlier process found stands until the main pass has had its say.
	outranked := first != nil && rank(first.Source) < rank(SourceMainPass)
	if !r.plan.reported && !outranked && r.isInherited() {
		return
	}
	if first == nil {
		r.setInherited("")
		r.conditions.set(r.now, degraded, operv1.ConditionFalse, r.options.Operator.wellReason(), "")
		return
	}
	r.conditions.set(r.now, degraded, operv1.ConditionTrue, first.Err.Reason, first.Err.Err.Error())
}

// inherit notes the Degraded condition that the manager found on its first look.
func (r *run) inherit() {
	if r.started {
		return
	}
	r.started = true
	if r.conditions.isTrue(degraded) {
		r.setInherited(Reason(r.conditions.find(degraded).Reason))
	}
}

func (r *run) isInherited() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.conditions.isTrue(degraded) && r.inherited != "" && Reason(r.conditions.find(degraded).Reason) == r.inherited
}

func (r *run) setInherited(reason Reason) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inherited = reason
}

// decideProgressing returns true if all that changed is a message that can wait:
// one with other counts or fewer lines, but about nothing new.
func (r *run) decideProgressing() (minor bool) {
	var lines []line
	for _, step := range r.plan.steps() {
		lines = append(lines, line{subject: clean(step)})
	}
	reason := ReasonDeploying
	if len(lines) > 0 {
		reason = ReasonRenderProgressing
	} else if len(r.pools.pending) > 0 {
		reason = ReasonMachineConfig
	}
	lines = append(lines, r.pools.pending...)
	// While the first render is being applied, its workloads appear one by one.
	newsworthy := len(lines)
	if lines = append(lines, r.workloads.pending...); r.plan.complete() {
		newsworthy = len(lines)
	}

	old := r.conditions.find(progressing)
	switch {
	case old != nil && !r.plan.known(), old == nil && !r.plan.known() && len(lines) == 0:
		return false
	case !r.plan.complete() && r.plan.Waiting == "" && r.conditions.isTrue(progressing) && Reason(old.Reason) != ReasonDeploying:
		return false // only a render can tell whether steps or MachineConfigs are done
	case len(lines) == 0:
		r.conditions.set(r.now, progressing, operv1.ConditionFalse, r.options.Operator.wellReason(), "")
		return false
	}
	minor = r.conditions.isTrue(progressing) && Reason(old.Reason) == reason
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = strings.TrimSpace(l.subject + " " + l.detail)
		minor = minor && (i >= newsworthy || strings.Contains(old.Message, l.subject))
	}
	r.conditions.set(r.now, progressing, operv1.ConditionTrue, reason, clean(strings.Join(texts, "\n")))
	return minor
}

func (r *run) decideAvailable() {
	if r.workloads.reached {
		r.conditions.set(r.now, available, operv1.ConditionTrue, r.options.Operator.wellReason(), "")
	} else if r.conditions.find(available) == nil && r.conditions.isTrue(progressing) {
		r.conditions.set(r.now, available, operv1.ConditionFalse, ReasonStartup, "The "+r.options.Operator.Name+" is being installed")
	}
}

func (r *run) decideUpgradeable() {
	var config client.Object
	if r.config != nil {
		config = r.config.whole
	} else if r.options.Operator.Config != nil {
		return
	}
	if judge := r.options.Operator.Upgradeable; judge != nil {
		if reason, message := judge(config); reason != "" {
			r.conditions.set(r.now, upgradeable, operv1.ConditionFalse, reason, clean(message))
			return
		}
	}
	r.conditions.set(r.now, upgradeable, operv1.ConditionTrue, r.options.Operator.wellReason(), "")
}
