package config_test

import (
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
)

func ExampleResolve() {
	cluster := &configv1.NetworkSpec{
		NetworkType:    "OVNKubernetes",
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
	}
	env := config.Environment{Platform: configv1.BareMetalPlatformType, HostMTU: 9000}

	installed, err := config.Resolve(config.Input{Spec: &operv1.NetworkSpec{}, Cluster: cluster, Environment: env})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("MTU", *installed.Spec.DefaultNetwork.OVNKubernetesConfig.MTU)

	cluster.ClusterNetwork[0].HostPrefix = 24
	_, err = config.Resolve(config.Input{Spec: installed.Spec, Cluster: cluster, Previous: installed.Spec, Environment: env})
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		fmt.Println(refusal.Verdict)
		fmt.Println(refusal.Problems[0])
	}
	// Output:
	// MTU 8900
	// unsafe
	// spec.clusterNetwork[0].hostPrefix: cannot change after installation: set it back to 23
}
