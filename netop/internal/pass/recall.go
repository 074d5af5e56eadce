package pass

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/rollout"
)

// awaitLostFacts stops at an object that is back without its status, as after a
// restore from a backup. Rendering without that would restart or remove operands.
func (p *pass) awaitLostFacts(ctx context.Context) error {
	cluster, noted := &p.input.Cluster, p.record.notes
	if cluster.Platform.Type == "" && noted.Platform != "" {
		return &control.Waiting{For: "Infrastructure/cluster to have its status again; the platform was " + string(noted.Platform)}
	}
	if !noted.Proxied || isProxied(cluster.Proxy) {
		return nil
	}
	proxy, err := facts.Require[configv1.Proxy](ctx, p.env.Guest)
	if err == nil && (proxy.Spec.HTTPProxy != "" || proxy.Spec.HTTPSProxy != "") {
		return &control.Waiting{For: "Proxy/cluster to have its status again"}
	}
	return err
}

func isProxied(status configv1.ProxyStatus) bool {
	return status.HTTPProxy != "" || status.HTTPSProxy != ""
}

// recall fills in, from the record's notes, the facts whose objects are gone, and notes the present ones.
func (p *pass) recall() {
	in, noted := &p.input, &p.record.notes
	if p.cluster != nil {
		noted.Diagnostics = p.cluster.Spec.NetworkDiagnostics
	}
	in.Cluster.Diagnostics = noted.Diagnostics
	noted.Platform, noted.Proxied = in.Cluster.Platform.Type, isProxied(in.Cluster.Proxy)

	ovn := in.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
	noted.KubeProxyForDPUs = ovn && in.Cluster.Offload.DPU.InUse && !ptr.Deref(in.Spec.DeployKubeProxy, false)
	if !ovn {
		noted.DefaultMasquerade = nil
		return
	}
	in.Live.DefaultMasquerade = rollout.RecallMasquerade(&in.Live, in.Spec.DefaultNetwork.OVNKubernetesConfig.GatewayConfig, noted.DefaultMasquerade)
	noted.DefaultMasquerade = in.Live.DefaultMasquerade
}
