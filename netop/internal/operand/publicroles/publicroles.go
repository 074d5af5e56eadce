// Package publicroles lets every user see which network features the cluster has.
package publicroles

import (
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const role = "openshift-network-public-role"

// Render adds the role and its binding.
func Render(_ *render.Input, out *render.Builder) error {
	out.Add(
		rbac.Role(role, marks.ManagedConfigNamespace).
			WithAnnotations(build.Labels{"openshift.io/description": "Reads the list of network features"}).
			WithRules(build.Allow("get", "", "configmaps").WithResourceNames("openshift-network-features")),
		build.RoleBinding(role+"-binding", marks.ManagedConfigNamespace, role, build.Group("system:authenticated")).
			WithAnnotations(build.Labels{"openshift.io/description": "Lets every signed-in user read the list of network features"}),
	)
	return nil
}
