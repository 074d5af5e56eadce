package kube

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	netopv1 "github.com/openshift/api/networkoperator/v1"
	operv1 "github.com/openshift/api/operator/v1"
	controlplanev1alpha1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// NewScheme returns the kinds that netop reads or writes as Go types, and any more.
func NewScheme(more ...func(*runtime.Scheme) error) (*runtime.Scheme, error) {
	groups := runtime.NewSchemeBuilder(
		appsv1.AddToScheme,
		batchv1.AddToScheme,
		certificatesv1.AddToScheme,
		configv1.Install,
		controlplanev1alpha1.Install,
		coordinationv1.AddToScheme,
		corev1.AddToScheme,
		discoveryv1.AddToScheme,
		mcfgv1.Install,
		netopv1.Install,
		operv1.Install,
	)
	groups.Register(more...)
	scheme := runtime.NewScheme()
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("building the scheme: %w", err)
	}
	return scheme, nil
}
