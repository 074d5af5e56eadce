package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// Operator says whose status it is.
type Operator struct {
	// Name is that of the ClusterOperator. The field manager is cluster-NAME-operator, and workloads
	// are tracked by the label NAMEoperator.openshift.io/generates-operator-status. Required.
	Name string
	// Config names the operator's own object, as a typed or an unstructured one. Its spec and
	// status have the fields of [operv1.OperatorSpec] and [operv1.OperatorStatus].
	// Nil: the status goes to the ClusterOperator alone, and ByName is implied.
	Config client.Object
	// ByName tracks the workloads that [Pass.Workloads] names, which then need no label. One that lacks the annotation
	// release.openshift.io/version is taken to be of [Options.Version]. Reads go past a manager's cache, which could
	// show a rollout as done before it has begun, and conditions that are well have the reason AsExpected.
	ByName bool
	// RelatedObjects are what must-gather should collect, such as the operator's
	// namespace and its configuration. Nil: the ClusterOperator's list is left alone.
	RelatedObjects []configv1.ObjectReference
	// Origin is what Config is made from, for the message while that is missing. Optional.
	Origin string
	// Upgradeable gets Config as it was read, or nil if there is none, and returns an empty reason
	// unless something stands in the way of an upgrade. Nil: nothing does.
	Upgradeable func(config client.Object) (_ Reason, message string)
}

func (o Operator) check() error {
	if len(validation.IsDNS1123Label(o.Name)) > 0 || o.Config != nil && o.Config.GetName() == "" {
		return errors.New("Options.Operator needs the Name of a ClusterOperator, and its Config a name")
	}
	return nil
}

func (o Operator) byName() bool { return o.ByName || o.Config == nil }

// wellReason is that of a condition that calls for no attention.
func (o Operator) wellReason() Reason {
	if o.byName() {
		return ReasonAsExpected
	}
	return ""
}

func (o Operator) fieldManager() string  { return "cluster-" + o.Name + "-operator" }
func (o Operator) statusManager() string { return o.fieldManager() + "/status-manager" }
func (o Operator) label() string         { return o.Name + "operator.openshift.io/generates-operator-status" }

func (o Operator) clusterOperator() *configv1.ClusterOperator {
	return &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: o.Name}}
}

func (o Operator) emptyConfig() client.Object {
	return o.Config.DeepCopyObject().(client.Object) //nolint:forcetypeassert // a copy has the same type
}

// operatorConfig is what the objects of all operators have in common.
type operatorConfig struct {
	Spec   operv1.OperatorSpec   `json:"spec"`
	Status operv1.OperatorStatus `json:"status"`

	whole client.Object
}

// findConfig returns nil if the object or its API does not exist.
func (o Operator) findConfig(ctx context.Context, reader client.Reader) (*operatorConfig, error) {
	config := &operatorConfig{whole: o.emptyConfig()}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(o.Config), config.whole); err != nil {
		return nil, kube.IgnoreMissing(err)
	}
	encoded, err := json.Marshal(config.whole)
	if err := errors.Join(err, json.Unmarshal(encoded, config)); err != nil {
		return nil, fmt.Errorf("it is no operator's object: %w", err)
	}
	return config, nil
}
