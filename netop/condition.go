package netop

import operv1 "github.com/openshift/api/operator/v1"

// Condition returns the condition of a type, such as "Degraded", as it was
// last published. It is the zero value until the operator has one.
func (s *StatusManager) Condition(conditionType string) operv1.OperatorCondition {
	for _, condition := range s.Conditions() {
		if condition.Type == conditionType {
			return condition
		}
	}
	return operv1.OperatorCondition{}
}
