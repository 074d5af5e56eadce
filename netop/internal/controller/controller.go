// Package controller lists the controllers that run beside the main pass. Each has a folder here.
package controller

import (
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/pki"
)

// All returns them in the order in which a lone Reconcile runs them, after the main pass.
func All() []control.Controller {
	return []control.Controller{
		pki.Controller(),
	}
}
