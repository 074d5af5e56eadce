package openshiftsdn

import (
	_ "embed"

	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/config"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

var (
	//go:embed live-node.sh
	liveNodeScript string
	//go:embed live-controller.sh
	liveControllerScript string
)

// besideOVN makes the daemons fit for a live migration, in which each node keeps its subnet.
func besideOVN(node, controller *apps.DaemonSetApplyConfiguration) {
	daemon := &node.Spec.Template.Spec.Containers[0]
	build.OnlyUnder(operv1.NetworkTypeOpenShiftSDN, daemon)
	build.Before(daemon, "live-node", liveNodeScript)
	build.Before(&controller.Spec.Template.Spec.Containers[0], "live-controller", liveControllerScript)
}

func liveRules(in *render.Input) []*rbac.PolicyRuleApplyConfiguration {
	if !config.MigratesLive(&in.Spec) {
		return nil
	}
	return []*rbac.PolicyRuleApplyConfiguration{build.Allow("create", networkv1.GroupName, "hostsubnets")}
}
