package main

import (
	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/setup"
	"example.com/internal/kube"
)

// newProcessClient is for reviewing callers and for the pod programs. It knows its kinds, so it needs no discovery.
func newProcessClient(config *rest.Config) (client.WithWatch, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 50, 100 // for each kind
	return kube.Connect(config,
		kube.API{GroupVersion: "authentication.k8s.io/v1", Install: authenticationv1.AddToScheme, Cluster: []string{"TokenReview"}},
		kube.API{GroupVersion: "authorization.k8s.io/v1", Install: authorizationv1.AddToScheme, Cluster: []string{"SubjectAccessReview"}},
		kube.API{GroupVersion: v1alpha1.GroupVersion.String(), Install: v1alpha1.Install, Namespaced: []string{"PodNetworkConnectivityCheck"}})
}

// newPodClient is [newProcessClient] for a kubeconfig file, or else the pod's service account.
func newPodClient(kubeconfig string) (client.Client, error) {
	config, err := setup.OwnCluster(kubeconfig)
	if err != nil {
		return nil, err
	}
	return newProcessClient(config)
}
