package updates

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/release/internal/cincinnati"
	"example.com/netop/release/internal/condition"
)

// validReason is within what the API server takes as a condition's reason.
var validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]{0,998}[A-Za-z0-9_])?$`)

// judge asks each query once, however many updates share it.
type judge struct {
	evaluate Evaluator
	answers  map[string]answer
}

type answer struct {
	exposed bool
	err     error
}

// Describe returns an update as ClusterVersion shows it, without a verdict.
func Describe(update cincinnati.Conditional) configv1.ConditionalUpdate {
	described := configv1.ConditionalUpdate{Release: ToAPI(update.Release)}
	for _, risk := range update.Risks {
		described.Risks = append(described.Risks, riskToAPI(risk))
	}
	return described
}

func (j judge) describe(ctx context.Context, update cincinnati.Conditional) (_ configv1.ConditionalUpdate, recommended bool) {
	described := Describe(update)
	verdict := metav1.Condition{Type: "Recommended", Status: metav1.ConditionTrue, Reason: "AsExpected"}
	var messages []string
	var matches int
	for _, risk := range update.Risks {
		switch found := j.exposure(ctx, risk); {
		case found.err != nil:
			verdict.Status, verdict.Reason = metav1.ConditionUnknown, "EvaluationFailed"
			messages = append(messages, fmt.Sprintf("Cannot tell whether %s applies (%v): %s %s", risk.Name, found.err, risk.Message, risk.URL))
		case found.exposed:
			matches, verdict.Reason = matches+1, risk.Name
			messages = append(messages, risk.Message+" "+risk.URL)
		}
	}
	if matches > 0 {
		verdict.Status = metav1.ConditionFalse
		if len(messages) > 1 {
			verdict.Reason = "MultipleReasons"
		} else if !validReason.MatchString(verdict.Reason) {
			verdict.Reason = "ExposedToRisks"
		}
	}
	verdict.Message = condition.Presentable(strings.Join(messages, "\n\n"))
	described.Conditions = []metav1.Condition{verdict}
	return described, verdict.Status == metav1.ConditionTrue
}

// exposure is decided by the first rule that can be evaluated.
func (j judge) exposure(ctx context.Context, risk cincinnati.Risk) (found answer) {
	for _, rule := range risk.MatchingRules {
		if rule.Type == cincinnati.Always {
			return answer{exposed: true}
		}
		if found = j.ask(ctx, rule.PromQL.PromQL); found.err == nil {
			break
		}
	}
	return found
}

func (j judge) ask(ctx context.Context, query string) answer {
	if j.evaluate == nil {
		return answer{err: errors.New("nothing here evaluates PromQL")}
	}
	found, known := j.answers[query]
	if !known {
		found.exposed, found.err = j.evaluate(ctx, query)
		j.answers[query] = found
	}
	return found
}

func riskToAPI(risk cincinnati.Risk) configv1.ConditionalUpdateRisk {
	converted := configv1.ConditionalUpdateRisk{URL: risk.URL, Name: risk.Name, Message: risk.Message}
	for _, rule := range risk.MatchingRules {
		matching := configv1.ClusterCondition{Type: rule.Type}
		if rule.PromQL != nil {
			matching.PromQL = &configv1.PromQLClusterCondition{PromQL: rule.PromQL.PromQL}
		}
		converted.MatchingRules = append(converted.MatchingRules, matching)
	}
	return converted
}
