package simulator

import (
	"cmp"
	"context"
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const network = "Network"

// networkUnits is the part of a rendered MachineConfig that the machine config operator makes of Network.config.
func (s *Simulator) networkUnits(ctx context.Context) (spec mcfgv1.MachineConfigSpec, err error) {
	cluster := &configv1.Network{}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, cluster); err != nil {
		return spec, err
	}
	type unit struct {
		Name     string `json:"name"`
		Enabled  bool   `json:"enabled"`
		Contents string `json:"contents"`
	}
	var ignition struct {
		Systemd struct {
			Units []unit `json:"units"`
		} `json:"systemd"`
	}
	units, plugin := &ignition.Systemd.Units, cmp.Or(cluster.Status.NetworkType, cluster.Spec.NetworkType)
	if migration := cluster.Status.Migration; migration != nil {
		if plugin = migration.NetworkType; migration.MTU != nil {
			*units = append(*units, unit{"mtu-migration.service", true, "[Service]\nExecStart=/usr/local/bin/mtu-migration.sh\n"})
		}
	}
	*units = append(*units, unit{"ovs-configuration.service", true, "[Service]\nExecStart=/usr/local/bin/configure-ovs.sh " + plugin + "\n"})
	spec.Config.Raw, err = json.Marshal(ignition)
	return spec, err
}

func (s *Simulator) storeRendered(ctx context.Context, name string, spec mcfgv1.MachineConfigSpec) error {
	return client.IgnoreAlreadyExists(s.Client.Create(ctx, &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}))
}
