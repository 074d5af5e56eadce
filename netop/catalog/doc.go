// Package catalog runs and watches the registry servers of CatalogSources,
// which is how add-ons such as SR-IOV, MetalLB and NMState reach a cluster.
//
// A [Controller] needs no netop operator, and nothing from the manager that runs
// it. The cluster must serve the API: see [example.com/netop/catalog/v1alpha1.CRD].
// [Pod] builds a server's Pod without a cluster.
//
// The objects have the names and labels that Operator Lifecycle Manager gives
// them. A source whose Pod that has made is left to it.
package catalog

import (
	"fmt"

	"example.com/netop/catalog/v1alpha1"
)

const (
	sourceLabel           = "olm.catalogSource"
	managedLabel          = "olm.managed"
	podHashLabel          = "olm.pod-spec-hash"
	serviceHashLabel      = "olm.service-spec-hash"
	configMapVersionLabel = "olm.configMapResourceVersion"
	updateLabel           = "catalogsource.operators.coreos.com/update"

	priorityClassAnnotation = "operatorframework.io/priorityclass"
	safeToEvictAnnotation   = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	// pullSecretsAnnotation lists those of a ServiceAccount's pull secrets that came from the source.
	pullSecretsAnnotation = "networkoperator.openshift.io/pull-secrets"

	fieldManager = "netop-catalog"
	grpcName     = "grpc"
	grpcPort     = 50051
)

// Error is a failure that shows in a source's status.
type Error struct {
	Reason v1alpha1.Reason
	Err    error
}

// Error is the reason and the cause.
func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Reason, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func withReason(reason v1alpha1.Reason, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Reason: reason, Err: err}
}
