package release_test

import (
	"context"
	"fmt"
	"log"
	"os"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"example.com/netop/release"
)

func ExampleNew() {
	mgr, err := manager.New(config.GetConfigOrDie(), manager.Options{LeaderElection: true, LeaderElectionID: "release"})
	if err != nil {
		log.Fatal(err)
	}
	operator, err := release.New(release.Options{Config: mgr.GetConfig(), Payload: os.DirFS("/"), Image: os.Getenv("RELEASE_IMAGE")})
	if err != nil {
		log.Fatal(err)
	}
	if err := mgr.Add(operator); err != nil {
		log.Fatal(err)
	}
	log.Print(mgr.Start(context.Background()))
}

func ExampleDefaultPreconditions() {
	proposal := release.Proposal{
		ClusterVersion: &configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{Desired: configv1.Release{Version: "4.22.0"}}},
		Release:        configv1.Release{Version: "4.24.0"},
	}
	for _, precondition := range release.DefaultPreconditions() {
		fmt.Println(precondition.Name, precondition.Check(context.Background(), proposal))
	}
	// Output:
	// ClusterVersionUpgradeable <nil>
	// ClusterVersionRollback <nil>
	// ClusterVersionGiantHop MultipleMinorVersionsUpdate: update to 4.23 before 4.24.0
}
