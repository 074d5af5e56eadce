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

func ExampleUpdatePath() {
	steps, err := release.UpdatePath([]byte(`{
		"nodes": [{"version": "4.21.0"}, {"version": "4.21.1"}, {"version": "4.22.0"}],
		"edges": [[0, 1]],
		"conditionalEdges": [{"edges": [{"from": "4.21.1", "to": "4.22.0"}], "risks": [{"name": "SlowReboots"}]}]
	}`), "4.21.0", "4.22.0")
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range steps {
		fmt.Println(step.Release.Version, "risks:", len(step.Risks))
	}
	// Output:
	// 4.21.1 risks: 0
	// 4.22.0 risks: 1
}
