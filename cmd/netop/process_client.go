package main

import (
	"errors"
	"fmt"

	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ownClusterConfig never falls back on a user's current context, which may be any cluster.
func ownClusterConfig(path string) (*rest.Config, error) {
	if path == "" {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("--kubeconfig is required outside a pod: %w", err)
		}
		return config, nil
	}
	config, err := kubeconfigFile(path)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", path, err)
	}
	return config, nil
}

func kubeconfigFile(path string) (*rest.Config, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the file has no current context with a cluster")
	}
	return config, err
}

// newProcessClient is for reviewing callers and for the pod programs.
// It knows its few kinds, so it needs no discovery.
func newProcessClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(authenticationv1.AddToScheme, authorizationv1.AddToScheme, corev1.AddToScheme, v1alpha1.Install)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("TokenReview"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"), meta.RESTScopeRoot)
	mapper.Add(v1alpha1.GroupVersion.WithKind("PodNetworkConnectivityCheck"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	for _, kind := range []string{"ConfigMap", "Event", "Pod", "Secret"} {
		mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}

	config = rest.CopyConfig(config)
	config.UserAgent = "netop"
	config.QPS, config.Burst = 50, 100 // for each kind
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
}

// newPodClient is [newProcessClient] for a kubeconfig file, or else the pod's service account.
func newPodClient(kubeconfig string) (client.Client, error) {
	config, err := ownClusterConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	return newProcessClient(config)
}
