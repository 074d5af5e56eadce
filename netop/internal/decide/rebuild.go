package decide

import (
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/config"
	"example.com/netop/plugin"
)

// Running is what the operands tell of the spec that they were made from.
type Running struct {
	// Plugins has the settings of each that is installed.
	Plugins []plugin.Edit
	// Multus is nil if there is no telling.
	Multus *bool
	// Inventoried says that an operator has listed its record.
	Inventoried bool
}

// RebuildRecord stands in for a record that is lost with its backup, or never
// had one. What may not change is taken from the running network, and the rest from the spec.
func (s Snapshot) RebuildRecord(running *Running) (Record, error) {
	spec := s.Operator.Spec.DeepCopy()
	if s.Cluster != nil {
		spec = config.Merge(spec, &s.Cluster.Spec)
		s.takePublished(spec, s.Cluster.Status)
	}
	for _, restore := range running.Plugins {
		restore(spec)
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
		// In these two the status names the plugin that runs, and no target.
		if asked.Mode == operv1.LiveNetworkMigrationMode && asked.NetworkType != "" {
			spec.Migration.Mode, spec.Migration.NetworkType = asked.Mode, asked.NetworkType
		} else if m.NetworkType == published.NetworkType && (m.MTU != nil || asked.NetworkType == "") {
			spec.Migration.NetworkType = ""
		}
		if m.MTU != nil {
			spec.Migration.MTU = &operv1.MTUMigration{Network: (*operv1.MTUMigrationValues)(m.MTU.Network), Machine: (*operv1.MTUMigrationValues)(m.MTU.Machine)}
		}
	}
}
