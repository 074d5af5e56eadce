// Package console turns the networking plugin on in the OpenShift console.
package console

import (
	"context"
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/dialect"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/names"
)

// Controller returns the controller "console".
func Controller() control.Controller {
	return control.Controller{Name: "console", New: control.Stateless(sync)}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	if !dialect.Of(env.Release.Version).ConsolePlugin {
		return 0, nil
	}
	console, err := kube.Find[operv1.Console](ctx, env.Guest, "", marks.Singleton, watchcache.SpecChanges())
	if console == nil || slices.Contains(console.Spec.Plugins, names.ConsolePlugin) {
		return 0, err
	}
	pluginAPI := kube.Metadata(kube.CRDKind(), "", "consoleplugins.console.openshift.io")
	if err := env.Guest.Get(ctx, client.ObjectKeyFromObject(pluginAPI), pluginAPI); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	// The plugin is an operand, and Unmanaged leaves those to the administrator.
	network, err := kube.Find[operv1.Network](ctx, env.Guest, "", marks.Singleton, watchcache.SpecChanges())
	if err != nil || network != nil && network.Spec.ManagementState == operv1.Unmanaged {
		return 0, err
	}
	return 0, output.Save(ctx, env.Guest, names.Operator, console, func() {
		console.Spec.Plugins = append(console.Spec.Plugins, names.ConsolePlugin)
	})
}
