package netop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// Restarts is how an operator with [Options.HoldRestarts] stands after its last main pass.
type Restarts struct {
	// Known is false before the first pass, after one that could render nothing, and while paused.
	Known bool
	// Held are the workloads whose restarts wait for [Operator.AllowRestarts].
	Held []string
	// Change is the same for clusters that hold changes to the same fields.
	Change string
	// RolledOut is set, while restarts are allowed, once all is applied and every workload's pods are new and available.
	RolledOut bool
}

// Restarts makes no request.
func (o *Operator) Restarts() Restarts {
	if o.gate == nil {
		return Restarts{}
	}
	last := o.gate.Last.Load()
	if last == nil {
		return Restarts{}
	}
	return Restarts{Known: true, Held: slices.Clone(last.Held), Change: last.Change, RolledOut: last.RolledOut}
}

// AllowRestarts lets a held change go out, and has the operator follow its rollout until it is called with false.
func (o *Operator) AllowRestarts(allowed bool) {
	if o.gate != nil && o.gate.Open.Swap(allowed) != allowed {
		if runner := o.mainLoop.Load(); runner != nil {
			runner.Wake()
		}
	}
}

// Settings are the options that decide what an operator renders. One with
// [Options.HoldRestarts] stores them, since it has no Deployment of its own to show them.
type Settings struct {
	Release          render.Release  `json:"release"`
	AnyRelease       bool            `json:"anyRelease,omitempty"`
	APIServer        render.Endpoint `json:"apiServer"`
	ProxyInternalAPI bool            `json:"proxyInternalAPI,omitempty"`
	// HostedName, HostedAPIServer and Hosted are the Name, APIServer and Settings of [Hosted].
	HostedName      string                `json:"hostedName,omitempty"`
	HostedAPIServer render.Endpoint       `json:"hostedAPIServer,omitzero"`
	Hosted          render.HostedSettings `json:"hosted,omitzero"`
	// Code names the options in use that are code, such as Patch, and so cannot be stored.
	Code []string `json:"code,omitempty"`
}

// StoredSettings returns nil if the cluster has none. For a hosted cluster, reader is the
// management cluster's and hostedNamespace the control plane's; otherwise that is empty.
func StoredSettings(ctx context.Context, reader client.Reader, hostedNamespace string) (*Settings, error) {
	namespace := cmp.Or(hostedNamespace, names.OperatorNamespace)
	stored, err := kube.Find[corev1.ConfigMap](ctx, reader, namespace, commit.SettingsName)
	if stored == nil || stored.Data[commit.SettingsKey] == "" {
		return nil, err
	}
	settings := &Settings{}
	if err := json.Unmarshal([]byte(stored.Data[commit.SettingsKey]), settings); err != nil {
		return nil, fmt.Errorf("key %s of ConfigMap %s/%s: %w", commit.SettingsKey, namespace, commit.SettingsName, err)
	}
	return settings, nil
}

// newGate returns nil unless restarts are to be held.
func (o *Options) newGate() (*commit.Gate, error) {
	if !o.HoldRestarts {
		return nil, nil
	}
	settings := Settings{Release: o.Release, AnyRelease: o.AnyRelease, APIServer: o.APIServer, ProxyInternalAPI: o.ProxyInternalAPI}
	if o.APIServer.Host == "" {
		settings.APIServer = render.Endpoint{}
	}
	if hosted := o.Hosted; hosted != nil {
		settings.HostedName, settings.HostedAPIServer, settings.Hosted = hosted.Name, hosted.APIServer, hosted.Settings
	}
	for name, used := range map[string]bool{
		"Components": len(o.Components) > 0, "Plugin": o.Plugin != nil, "Patch": o.Patch != nil, "Adjust": o.Adjust != nil,
		"Hosted.ControlPlane": o.Hosted != nil && o.Hosted.ControlPlane != nil,
	} {
		if used {
			settings.Code = append(settings.Code, name)
		}
	}
	slices.Sort(settings.Code)
	encoded, err := json.Marshal(settings)
	return &commit.Gate{Settings: string(encoded), Asked: maps.Clone(o.Asked)}, err
}
