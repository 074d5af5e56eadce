package controller

import (
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/allowlist"
	"example.com/netop/internal/controller/cainjector"
	"example.com/netop/internal/controller/connectivity"
	"example.com/netop/internal/controller/console"
	"example.com/netop/internal/controller/dashboards"
	"example.com/netop/internal/controller/egressrouter"
	"example.com/netop/internal/controller/infrastructure"
	"example.com/netop/internal/controller/ingress"
	"example.com/netop/internal/controller/managementstate"
	"example.com/netop/internal/controller/observability"
	"example.com/netop/internal/controller/pki"
	"example.com/netop/internal/controller/proxy"
	"example.com/netop/internal/controller/signer"
)

// All returns them in the order in which a lone Reconcile runs them, after the main pass.
func All() []control.Controller {
	return []control.Controller{
		pki.Controller(),
		signer.Controller(),
		proxy.Controller(),
		cainjector.Controller(),
		egressrouter.Controller(),
		ingress.Controller(),
		infrastructure.Controller(),
		allowlist.Controller(),
		dashboards.Controller(),
		console.Controller(),
		managementstate.Controller(),
		connectivity.Controller(),
		observability.Controller(),
	}
}
