package plugin

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

// Cluster is what [Plugin.Observe] reads from.
type Cluster struct {
	// Reader reads Kubernetes' and OpenShift's kinds, and any other as unstructured
	// or as metadata. In a started operator, a change to whatever was read starts a pass.
	Reader client.Reader
	// Live neither caches nor watches. It is for an absence that must be certain.
	Live client.Reader
	// Management is as Reader, for the control plane's namespace. It is nil unless hosted.
	Management client.Reader
	// Operator is the UID of Network.operator, and empty in a plan for a cluster without one.
	Operator types.UID
	// Inventory lists what earlier passes have rendered, and not pruned yet.
	Inventory func(context.Context) ([]apply.Ref, error)
}

// Edit changes a spec in place. It must be pure, and may be called more than once.
type Edit func(*operv1.NetworkSpec)
