package ovn

import (
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// ipsecUnit must stay as upstream has it, to the byte: with any other content,
// handing a cluster over would drain and reboot every node.
const ipsecUnit = "[Unit]\n" +
	"Description=Enable ipsec service after os extension installation\n" +
	"Before=kubelet.service\n" +
	"\n[Service]\n" +
	"Type=oneshot\n" +
	"ExecStartPre=rm -f /etc/ipsec.d/cno.conf\n" +
	"ExecStart=systemctl enable --now ipsec.service\n" +
	"\n[Install]\n" +
	"WantedBy=multi-user.target\n"

type machineConfigSpec struct {
	Config struct {
		Ignition struct {
			Version string `json:"version"`
		} `json:"ignition"`
		Systemd struct {
			Units []systemdUnit `json:"units"`
		} `json:"systemd"`
	} `json:"config"`
	Extensions []string `json:"extensions"`
}

type systemdUnit struct {
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	Contents string `json:"contents"`
}

// ipsecMachineConfig installs and starts libreswan on the machines of a role.
func (n *network) ipsecMachineConfig(role string) *build.Custom[machineConfigSpec] {
	spec := machineConfigSpec{Extensions: []string{"ipsec"}}
	spec.Config.Ignition.Version = "3.2.0"
	spec.Config.Systemd.Units = []systemdUnit{{Name: "ipsecenabler.service", Enabled: true, Contents: ipsecUnit}}
	object := build.NewCustom("machineconfiguration.openshift.io/v1", "MachineConfig", names.IPsecMachineConfig(role), "", spec)
	object.Metadata.OwnerReferences = n.Live.IPsec.Owners
	return object.WithLabels(build.Labels{marks.MachineConfigRoleLabel: role})
}
