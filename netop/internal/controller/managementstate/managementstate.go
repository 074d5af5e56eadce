package managementstate

import (
	"context"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
)

// Controller returns the controller "management-state".
func Controller() control.Controller {
	return control.Controller{Name: "management-state", New: control.Stateless(sync)}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	network, err := kube.Find[operv1.Network](ctx, env.Guest, "", marks.Singleton)
	if network == nil {
		return 0, err
	}
	if env.SetVerbosity != nil {
		env.SetVerbosity(verbosity(network.Spec.OperatorLogLevel))
	}

	wanted := conditionFor(network.Spec.ManagementState)
	wanted.LastTransitionTime = metav1.NewTime(env.Clock.Now())
	for _, current := range network.Status.Conditions {
		if current.Type == wanted.Type && current.Status == wanted.Status {
			if wanted.LastTransitionTime = current.LastTransitionTime; current == wanted {
				return 0, nil
			}
		}
	}
	fields := kube.Fields{Status: struct {
		Conditions []appliedCondition `json:"conditions"`
	}{[]appliedCondition{{wanted, wanted.Reason, wanted.Message}}}}
	return 0, kube.ApplyStatus(ctx, env.Guest, names.Operator+"-ManagementState", network, fields)
}

// appliedCondition sends an empty reason and message too. Left out, the old ones
// would stay, since the status manager owns a copy of every condition.
type appliedCondition struct {
	operv1.OperatorCondition

	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func verbosity(level operv1.LogLevel) int {
	switch level {
	case operv1.Debug:
		return 4
	case operv1.Trace:
		return 6
	case operv1.TraceAll:
		return 8
	default:
		return 2
	}
}

func conditionFor(state operv1.ManagementState) operv1.OperatorCondition {
	condition := operv1.OperatorCondition{Type: "ManagementStateDegraded", Status: operv1.ConditionTrue, Reason: "Unknown"}
	switch state {
	case operv1.Managed, operv1.Unmanaged:
		return operv1.OperatorCondition{Type: condition.Type, Status: operv1.ConditionFalse}
	case operv1.Removed:
		condition.Reason = "Removed"
	default:
	}
	condition.Message = fmt.Sprintf("spec.managementState %q is not supported, and the network is still managed. Set it to Managed or Unmanaged.", state)
	return condition
}
