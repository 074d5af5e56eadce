package ovnstate

import (
	"context"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
	"example.com/netop/internal/names"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

// roleConfigs are the IPsec MachineConfigs of one role.
type roleConfigs struct {
	names       []string
	ours, users bool
}

func (c cluster) ipsecMachines(ctx context.Context, in *render.Input) error {
	applied, err := c.Inventory(ctx)
	if err != nil {
		return err
	}
	if in.Live.IPsecDaemons, err = c.hasIPsecDaemons(ctx); err != nil || c.Management != nil {
		return err
	}
	ipsec := in.Spec.DefaultNetwork.OVNKubernetesConfig.IPsecConfig
	wanted := ipsec != nil && ipsec.Mode != operv1.IPsecModeDisabled
	master, worker, err := c.ipsecConfigs(ctx, applied, wanted || rollout.Encrypts(rollout.LiveOf(in)))
	if err != nil {
		return err
	}
	machines := &in.Live.IPsec
	machines.Ours, machines.Users = master.ours && worker.ours, master.users && worker.users
	if len(master.names) > 0 && len(worker.names) > 0 {
		var pools mcfgv1.MachineConfigPoolList
		if err := c.Reader.List(ctx, &pools); kube.IgnoreMissing(err) != nil {
			return fmt.Errorf("listing MachineConfigPools: %w", err)
		}
		machines.RolledOut = rolledOut(pools.Items, "master", master.names) && rolledOut(pools.Items, "worker", worker.names)
	}
	if machines.Ours || !wanted {
		return nil
	}
	// If one of ours landed and the other did not, the operator is busy with the first: go on.
	if machines.OperatorReady = master.ours || worker.ours; !machines.OperatorReady {
		operator, err := kube.Find[configv1.ClusterOperator](ctx, c.Reader, "", "machine-config")
		machines.OperatorReady = operator != nil && canTakeIPsec(operator.Status)
		return err
	}
	return nil
}

// ipsecOwners names Network.operator as the controller of the IPsec MachineConfigs, since
// upstream knows them by that. The garbage collector spares them for their second owner.
func (c cluster) ipsecOwners(ctx context.Context, machines *render.IPsecMachines) error {
	if c.Operator == "" || !machines.Ours && !machines.OperatorReady {
		return nil
	}
	namespace := kube.Metadata(corev1.SchemeGroupVersion.WithKind("Namespace"), "", names.OperatorNamespace)
	if err := c.Reader.Get(ctx, client.ObjectKeyFromObject(namespace), namespace, watchcache.Existence()); err != nil {
		return fmt.Errorf("reading namespace %s: %w", names.OperatorNamespace, err)
	}
	machines.Owners = append(machines.Owners,
		*metav1ac.OwnerReference().WithAPIVersion(operv1.GroupVersion.String()).WithKind("Network").WithName(marks.Singleton).WithUID(c.Operator).WithController(true),
		*metav1ac.OwnerReference().WithAPIVersion("v1").WithKind("Namespace").WithName(names.OperatorNamespace).WithUID(namespace.UID))
	return nil
}

func (c cluster) hasIPsecDaemons(ctx context.Context) (bool, error) {
	name := "ovn-ipsec-host"
	if c.Management != nil {
		name = "ovn-ipsec-containerized"
	}
	daemons := kube.Metadata(appsv1.SchemeGroupVersion.WithKind("DaemonSet"), names.OVNNamespace, name)
	err := c.Reader.Get(ctx, client.ObjectKeyFromObject(daemons), daemons, watchcache.Existence())
	return err == nil, client.IgnoreNotFound(err)
}

// ipsecConfigs reads metadata only: a MachineConfig holds whole files. While they are
// needed, ours count although deleted or stripped of their labels, so that they are put back at once.
func (c cluster) ipsecConfigs(ctx context.Context, applied []apply.Ref, needed bool) (master, worker roleConfigs, err error) {
	list := kube.MetadataList(mcfgv1.GroupVersion.WithKind("MachineConfig"))
	if err := c.Reader.List(ctx, list, client.HasLabels{marks.MachineConfigRoleLabel}); kube.IgnoreMissing(err) != nil {
		return master, worker, fmt.Errorf("listing MachineConfigs: %w", err)
	}
	byRole := map[string]*roleConfigs{"master": &master, "worker": &worker}
	listed := func(name string) bool {
		return slices.Contains(applied, apply.Ref{Group: mcfgv1.GroupName, Resource: "machineconfigs", Name: name})
	}
	for name, role := range byRole {
		if config := names.IPsecMachineConfig(name); needed && listed(config) {
			role.names, role.ours = []string{config}, true
		}
	}
	for _, config := range list.Items {
		ours := names.IsIPsecMachineConfig(config.Name) &&
			(listed(config.Name) || config.Labels[apply.SetLabel] != "" || slices.ContainsFunc(config.OwnerReferences, names.IsOperatorConfig))
		users := config.Annotations["user-ipsec-machine-config"] == "true"
		if role := byRole[config.Labels[marks.MachineConfigRoleLabel]]; role != nil && (ours || users) {
			role.names, role.ours, role.users = append(role.names, config.Name), role.ours || ours, role.users || users
		}
	}
	return master, worker, nil
}

// rolledOut leaves out paused pools, which would otherwise hold everything up.
func rolledOut(pools []mcfgv1.MachineConfigPool, role string, configs []string) bool {
	for _, pool := range pools {
		selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
		if err != nil || pool.Spec.Paused || !selector.Matches(labels.Set{marks.MachineConfigRoleLabel: role}) {
			continue
		}
		if pool.Status.UpdatedMachineCount != pool.Status.MachineCount {
			return false
		}
		for _, name := range configs {
			if !slices.ContainsFunc(pool.Status.Configuration.Source, func(source corev1.ObjectReference) bool { return source.Name == name }) {
				return false
			}
		}
	}
	return true
}

// canTakeIPsec is true of an idle, healthy operator that knows the ipsec extension.
func canTakeIPsec(status configv1.ClusterOperatorStatus) bool {
	has := func(kind configv1.ClusterStatusConditionType, value configv1.ConditionStatus) bool {
		return slices.ContainsFunc(status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == kind && c.Status == value })
	}
	recent := slices.ContainsFunc(status.Versions, func(operand configv1.OperandVersion) bool {
		version, err := semver.ParseTolerant(operand.Version)
		return operand.Name == "operator" && err == nil && (version.Major > 4 || version.Major == 4 && version.Minor >= 15)
	})
	return recent && has(configv1.OperatorAvailable, configv1.ConditionTrue) &&
		has(configv1.OperatorDegraded, configv1.ConditionFalse) && has(configv1.OperatorProgressing, configv1.ConditionFalse)
}
