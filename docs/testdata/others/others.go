// Package others stands in for HyperShift's API and the reader's own packages.
package others

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

type Gateway = corev1.ConfigMap

type HostedControlPlane struct {
	metav1.PartialObjectMetadata
	Spec struct {
		ClusterID, IssuerURL, ControllerAvailabilityPolicy string
		NodeSelector                                       map[string]string
		Tolerations                                        []corev1.Toleration
	}
	Status struct {
		ControlPlaneEndpoint struct {
			Host string
			Port int32
		}
	}
}

var (
	AddToScheme func(*runtime.Scheme) error
	Run         func(context.Context, *rest.Config) error
)
