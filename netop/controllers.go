package netop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/netop/internal/commit"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller"
	"example.com/netop/internal/controller/clusterconfig"
	"example.com/netop/status"
)

// Controller names one of an operator's controllers.
type Controller string

// The controllers.
const (
	// ControllerNetwork is the main pass, which installs and changes the network.
	ControllerNetwork Controller = "network"
	// ControllerClusterConfig copies Network.config to Network.operator, which it creates.
	ControllerClusterConfig Controller = "cluster-config"
	// ControllerPKI issues the certificates that the operands mount.
	ControllerPKI Controller = "pki"
	// ControllerSigner signs the nodes' IPsec certificates.
	ControllerSigner Controller = "signer"
	// ControllerProxy publishes the proxy's status and the trusted CA bundle.
	ControllerProxy Controller = "proxy"
	// ControllerCAInjector copies that bundle to the ConfigMaps that ask for it.
	ControllerCAInjector Controller = "ca-injector"
	// ControllerEgressRouter runs EgressRouters.
	ControllerEgressRouter Controller = "egress-router"
	// ControllerIngress labels the host network's namespace for network policies.
	ControllerIngress Controller = "ingress"
	// ControllerInfrastructure keeps the VIPs of Infrastructure/cluster in step.
	ControllerInfrastructure Controller = "infrastructure"
	// ControllerAllowlist copies the sysctl allowlist to the nodes.
	ControllerAllowlist Controller = "allowlist"
	// ControllerDashboards installs the console's dashboards.
	ControllerDashboards Controller = "dashboards"
	// ControllerConsole turns the console plugin on.
	ControllerConsole Controller = "console"
	// ControllerManagementState follows managementState and operatorLogLevel.
	ControllerManagementState Controller = "management-state"
	// ControllerConnectivity creates the connectivity checks.
	ControllerConnectivity Controller = "connectivity"
	// ControllerObservability installs Network Observability, under the feature gate NetworkObservabilityInstall.
	ControllerObservability Controller = "observability"
)

// statusPace lets the workloads that finish together share one status write.
const statusPace = 200 * time.Millisecond

// controllers returns the chosen ones in the order of a lone Reconcile, with status last.
func (o *Operator) controllers() ([]control.Controller, error) {
	network := commit.Controller(o.passOptions())
	network.After = string(ControllerClusterConfig) // which creates Network.operator
	all := append([]control.Controller{clusterconfig.Controller(), network}, controller.All()...)
	known := make([]Controller, len(all))
	for n, c := range all {
		// The first two have an applier, which does that itself; the allowlist's copier is meant to be made again and again.
		if known[n] = Controller(c.Name); !slices.Contains([]Controller{ControllerNetwork, ControllerEgressRouter, ControllerAllowlist}, known[n]) {
			all[n] = control.Yielding(c, o.status)
		}
	}
	for _, name := range o.options.Controllers {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("Options.Controllers: %q is none of %q", name, known)
		}
	}
	if chosen := o.options.Controllers; chosen != nil {
		all = slices.DeleteFunc(all, func(c control.Controller) bool { return !slices.Contains(chosen, Controller(c.Name)) })
		if !slices.Contains(chosen, ControllerNetwork) { // the status must not wait for a pass
			o.status.SetPass(status.Pass{Unmanaged: true})
			o.status.Report(status.SourceMainPass, nil)
		}
	}
	return append(all, control.Controller{Name: "status", Pace: statusPace, After: commit.Name, New: func(env *control.Env) control.Sync {
		return func(ctx context.Context) (time.Duration, error) {
			return o.status.Sync(ctx, status.Clusters{Guest: env.Guest.Client, Management: env.Management.Client})
		}
	}}), nil
}
