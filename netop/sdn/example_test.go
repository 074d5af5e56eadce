package sdn_test

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
	"example.com/netop/sdn"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// The three steps of a migration, as the operator judges them. For an operator
// that carries them out, set netop.Options.Plugin to sdn.Plugin().
func ExamplePlugin() {
	var applied *operv1.NetworkSpec
	try := func(step string, plugin operv1.NetworkType, migration *operv1.NetworkMigration) {
		result, err := config.Resolve(config.Input{
			Spec: &operv1.NetworkSpec{
				ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}}, ServiceNetwork: []string{"172.30.0.0/16"},
				DefaultNetwork: operv1.DefaultNetworkDefinition{Type: plugin}, Migration: migration,
			},
			Previous: applied, Environment: config.Environment{HostMTU: 1500, Plugin: &sdn.Plugin().Rules},
		})
		if fmt.Printf("%s: accepted=%t\n", step, err == nil); err == nil {
			applied = result.Spec
		}
	}
	migration := &operv1.NetworkMigration{NetworkType: "OVNKubernetes"}
	try("install", "OpenShiftSDN", nil)
	fmt.Println("MTU", *applied.DefaultNetwork.OpenShiftSDNConfig.MTU)
	try("switch at once", "OVNKubernetes", nil)
	try("announce", "OpenShiftSDN", migration)
	try("switch", "OVNKubernetes", migration)
	try("finish", "OVNKubernetes", nil)
	fmt.Println("MTU", *applied.DefaultNetwork.OVNKubernetesConfig.MTU)
	// Output:
	// install: accepted=true
	// MTU 1450
	// switch at once: accepted=false
	// announce: accepted=true
	// switch: accepted=true
	// finish: accepted=true
	// MTU 1400
}
