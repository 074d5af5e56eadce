package diagnose

import (
	"cmp"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/internal/marks"
)

const ovnNode, hostDaemon, containerDaemon = "ovnkube-node", "ovn-ipsec-host", "ovn-ipsec-containerized"

// IPsecRoles are the roles of machine for which the operator makes a MachineConfig.
func IPsecRoles() []string { return []string{"master", "worker"} }

// IPsecMachineConfig is the name of that MachineConfig.
func IPsecMachineConfig(role string) string { return "80-ipsec-" + role + "-extensions" }

func ipsecMode(spec *operv1.NetworkSpec) operv1.IPsecMode {
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil && ovn.IPsecConfig != nil {
		return cmp.Or(ovn.IPsecConfig.Mode, operv1.IPsecModeFull)
	}
	return operv1.IPsecModeDisabled
}

func (s State) ipsecMigration() *Migration {
	mode, applied := ipsecMode(&s.Spec), ipsecMode(cmp.Or(s.Applied, &s.Spec))
	_, onHosts := s.Pending[hostDaemon]
	_, inContainers := s.Pending[containerDaemon]
	rolling, pools := s.awaitedWorkloads(ovnNode, containerDaemon, hostDaemon), s.awaitedIPsecPools(mode != operv1.IPsecModeDisabled)
	m, back := &Migration{Kind: "IPsec", Goal: "to mode " + string(mode), Steps: 3}, operv1.IPsecModeDisabled
	switch {
	case mode != applied:
		m.Step, m.Doing, m.WaitingFor, back = 1, "it has been asked for", []string{operatorsAnswer}, applied
	case mode != operv1.IPsecModeFull && (onHosts || inContainers):
		m.Step, m.Doing, back = 2, "the nodes stop encrypting, and only then do the IPsec daemons go", operv1.IPsecModeFull
		m.WaitingFor = s.awaitedWorkloads(ovnNode)
	case mode == operv1.IPsecModeDisabled && len(pools) > 0:
		m.Step, m.Doing, m.WaitingFor, back = 3, "the nodes reboot without libreswan", pools, operv1.IPsecModeFull
	case mode == operv1.IPsecModeFull && inContainers && len(rolling) > 0 && (!s.Hosted || s.Pending[containerDaemon] != ""):
		m.Step, m.Doing, m.WaitingFor = 2, "the nodes begin to encrypt", slices.Concat(rolling, pools)
	case len(pools) > 0:
		m.Step, m.Doing, m.WaitingFor = 3, "the nodes reboot with libreswan", pools
	case mode == operv1.IPsecModeFull && inContainers && !s.Hosted:
		m.Step, m.Doing, m.WaitingFor = 3, "a container encrypts until the hosts have libreswan", []string{"the machine config operator, and then the removal of " + containerDaemon}
	default:
		return nil
	}
	full := `,"full":null` // which only that mode may have
	if back == operv1.IPsecModeFull {
		full = ""
	}
	m.BackOut = []Action{edit("Set the mode back. Nodes that have rebooted for it will again:",
		`{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":%q%s}}}}}`, back, full)}
	return m
}

// awaitedIPsecPools names those that have yet to take the operator's MachineConfig, or to drop it.
func (s State) awaitedIPsecPools(wanted bool) (lines []string) {
	for n := range s.Pools {
		pool := &s.Pools[n]
		if pool.Status.MachineCount > 0 && slices.ContainsFunc(IPsecRoles(), func(role string) bool {
			has := slices.ContainsFunc(pool.Status.Configuration.Source, func(source corev1.ObjectReference) bool { return source.Name == IPsecMachineConfig(role) })
			return has && !wanted || !has && wanted && slices.Contains(s.IPsecRoles, role) && takes(pool, role)
		}) {
			lines = append(lines, awaited(pool))
		}
	}
	return lines
}

func takes(pool *mcfgv1.MachineConfigPool, role string) bool {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
	return err == nil && selector.Matches(labels.Set{marks.MachineConfigRoleLabel: role})
}
