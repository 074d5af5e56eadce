package decide

import (
	"cmp"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/config"
)

// Running is what the operands tell of the spec that they were made from.
type Running struct {
	// OVN is nil unless OVN-Kubernetes is installed.
	OVN *RunningOVN
	// Multus is nil if there is no telling.
	Multus *bool
	// Inventoried says that an operator has listed its record.
	Inventoried bool
}

// RunningOVN is from ovnkube.conf. A field is zero if the file does not show it.
type RunningOVN struct {
	ClusterNetwork               []operv1.ClusterNetworkEntry
	ServiceNetwork               []string
	MTU, RoutableMTU, GenevePort uint32
	HybridOverlay                *operv1.HybridOverlayConfig
}

// RebuildRecord stands in for a record that is lost with its backup, or never
// had one. What may not change is taken from the running network, and the rest from the spec.
func (s Snapshot) RebuildRecord(running *Running) (Record, error) {
	spec := s.Operator.Spec.DeepCopy()
	if s.Cluster != nil {
		spec = config.Merge(spec, &s.Cluster.Spec)
		s.takePublished(spec, s.Cluster.Status)
	}
	if running.OVN != nil {
		takeOVN(spec, running.OVN)
	}
	if running.Multus != nil {
		spec.DisableMultiNetwork = new(!*running.Multus)
	}
	if len(spec.ServiceNetwork) == 0 {
		return Record{}, errors.New("the network runs, but neither its operands nor the two Network objects name its address ranges: restore Network.config/cluster")
	}
	s.Record.Recovery = "the running operands and the status of Network.config"
	return s.Record.with(spec)
}

// takePublished leaves what the status does not tell.
func (o Options) takePublished(spec *operv1.NetworkSpec, published configv1.NetworkStatus) {
	if published.NetworkType == "" {
		return
	}
	spec.DefaultNetwork.Type = operv1.NetworkType(published.NetworkType)
	if len(published.ServiceNetwork) > 0 {
		spec.ServiceNetwork = published.ServiceNetwork
	}
	if len(published.ClusterNetwork) > 0 {
		spec.ClusterNetwork = config.Merge(nil, &configv1.NetworkSpec{ClusterNetwork: published.ClusterNetwork}).ClusterNetwork
	}
	if mtu := published.ClusterNetworkMTU; mtu > 0 {
		o.setMTU(spec, uint32(mtu)) //nolint:gosec // the pass wrote it from a uint32
	}
	asked := ptr.Deref(spec.Migration, operv1.NetworkMigration{})
	spec.Migration = nil
	if m := published.Migration; m != nil {
		spec.Migration = &operv1.NetworkMigration{NetworkType: m.NetworkType, Features: asked.Features}
		if m.MTU != nil {
			spec.Migration.MTU = &operv1.MTUMigration{Network: (*operv1.MTUMigrationValues)(m.MTU.Network), Machine: (*operv1.MTUMigrationValues)(m.MTU.Machine)}
		}
	}
}

// takeOVN overrules the status, which anyone who edits Network.config can edit too.
func takeOVN(spec *operv1.NetworkSpec, running *RunningOVN) {
	if config.MigrationTarget(spec) != "" && spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return // the plugin is being replaced
	}
	spec.DefaultNetwork.Type = operv1.NetworkTypeOVNKubernetes
	if len(running.ServiceNetwork) > 0 && len(running.ClusterNetwork) > 0 {
		spec.ServiceNetwork, spec.ClusterNetwork = running.ServiceNetwork, running.ClusterNetwork
	}
	ovn := cmp.Or(spec.DefaultNetwork.OVNKubernetesConfig, &operv1.OVNKubernetesConfig{})
	spec.DefaultNetwork.OVNKubernetesConfig = ovn
	if running.GenevePort != 0 {
		ovn.GenevePort = &running.GenevePort
	}
	if running.MTU == 0 {
		return
	}
	ovn.HybridOverlayConfig = withHybridOverlay(ovn.HybridOverlayConfig, running.HybridOverlay)

	// In a migration the file has the larger and the smaller MTU, and the record the target.
	both := []uint32{running.MTU, running.RoutableMTU}
	var target *uint32
	if m := spec.Migration; running.RoutableMTU == 0 && config.MigrationTarget(spec) == "" {
		spec.Migration = nil
	} else if m != nil && m.MTU != nil && m.MTU.Network != nil {
		target = m.MTU.Network.To
	}
	for _, mtu := range []*uint32{target, ovn.MTU} {
		if mtu != nil && *mtu != 0 && slices.Contains(both, *mtu) {
			ovn.MTU = new(*mtu)
			return
		}
	}
	ovn.MTU = &running.MTU
}

// withHybridOverlay keeps the parts of asked that the running configuration does not show.
func withHybridOverlay(asked, running *operv1.HybridOverlayConfig) *operv1.HybridOverlayConfig {
	if asked == nil || running == nil {
		return running
	}
	if len(asked.HybridClusterNetwork) > 0 && len(running.HybridClusterNetwork) > 0 {
		asked.HybridClusterNetwork[0].CIDR = running.HybridClusterNetwork[0].CIDR
		running.HybridClusterNetwork = asked.HybridClusterNetwork
	}
	return running
}
