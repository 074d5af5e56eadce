//go:build owners

package main

// The generator reads these packages as source. The imports keep their
// versions in go.mod, and the build tag keeps them from being compiled.
import (
	_ "github.com/k8snetworkplumbingwg/whereabouts/pkg/api/whereabouts.cni.cncf.io/v1alpha1"
	_ "github.com/metallb/frr-k8s/api/v1beta1"
	_ "github.com/openshift/api/cloudnetwork/v1"
	_ "github.com/openshift/api/network/v1"
	_ "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	_ "sigs.k8s.io/network-policy-api/apis/v1alpha1"
)
