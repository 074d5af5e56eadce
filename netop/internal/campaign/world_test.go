package campaign

import (
	"context"
	"errors"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/rollout"
)

const (
	daemonSet  = "DaemonSet"
	deployment = "Deployment"
	pool       = "MachineConfigPool"
)

// workloadKey names something that rolls out. A Deployment of a hosted control plane keeps its standalone namespace.
type workloadKey struct{ kind, namespace, name string }

var (
	ovnNode         = workloadKey{daemonSet, names.OVNNamespace, names.OVNNode}
	ovnControlPlane = workloadKey{deployment, names.OVNNamespace, names.OVNControlPlane}
	prePuller       = workloadKey{daemonSet, names.OVNNamespace, names.OVNPrePuller}
	ipsecDaemons    = workloadKey{daemonSet, names.OVNNamespace, "ovn-ipsec-host"}
	multus          = workloadKey{daemonSet, names.MultusNamespace, "multus"}
	workers         = workloadKey{kind: pool, name: "worker"}
)

// workload is judged here, not by netop's own functions, whose mistakes it would share. The zero value does not exist.
type workload struct {
	exists, tracked bool
	annotations     map[string]string
	// observed is true once the counts are about the current spec.
	observed bool
	// updated: no old pod is left. ready: the new ones are all available too.
	updated, ready bool
}

func (w workload) version() string { return w.annotations[marks.VersionAnnotation] }

// world is what the rules look at.
type world struct {
	// conditions and version are the ClusterOperator's, and operatorConditions Network.operator's.
	conditions, operatorConditions map[string]condition
	version                        string
	// installed stays true when the ClusterOperator is lost.
	installed      bool
	network        network
	record         corev1.ConfigMap
	workloads      map[workloadKey]workload
	machineConfigs int
	settings       []string
	boot           boot
	// rebootedFrom is for liveOrder.
	rebootedFrom string
}

type condition struct{ status, detail string }

// look reads the reports first, so that what they claim must already be true of what is read next.
func (r *run) look(ctx context.Context) (*world, error) {
	w := &world{conditions: map[string]condition{}, operatorConditions: map[string]condition{}, workloads: map[workloadKey]workload{}, network: network{}}
	c := r.cluster.Client
	var clusterOperator configv1.ClusterOperator
	var operator operv1.Network
	var cluster configv1.Network
	var config corev1.ConfigMap
	var daemonSets appsv1.DaemonSetList
	var deployments appsv1.DeploymentList
	var pools mcfgv1.MachineConfigPoolList
	machineConfigs := kube.MetadataList(mcfgv1.GroupVersion.WithKind("MachineConfig"))
	err := errors.Join(
		client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Name: names.ClusterOperator}, &clusterOperator)),
		client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Name: marks.Singleton}, &operator)),
		client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Name: marks.Singleton}, &cluster)),
		client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Namespace: names.OVNNamespace, Name: ovnConfig}, &config)),
		client.IgnoreNotFound(c.Get(ctx, client.ObjectKey{Namespace: names.OperatorNamespace, Name: "applied-cluster"}, &w.record)),
		c.List(ctx, &daemonSets),
		c.List(ctx, &deployments))
	if r.management == nil {
		err = errors.Join(err, c.List(ctx, &pools), c.List(ctx, machineConfigs))
	} else {
		var hosted appsv1.DeploymentList
		err = errors.Join(err, r.management.Client.List(ctx, &hosted))
		deployments.Items = append(deployments.Items, hosted.Items...)
	}
	if err == nil && r.settings != nil {
		w.settings, err = r.settings(ctx, c)
	}
	if err != nil {
		return nil, err
	}

	for _, c := range clusterOperator.Status.Conditions {
		w.conditions[string(c.Type)] = condition{string(c.Status), c.Reason + " " + c.Message}
	}
	for _, c := range operator.Status.Conditions {
		w.operatorConditions[c.Type] = condition{string(c.Status), c.Reason + " " + c.Message}
	}
	for _, version := range clusterOperator.Status.Versions {
		w.version = version.Version
	}
	w.installed = r.seen.installed || w.version != ""
	w.network.addConfigFile(config.Data["ovnkube.conf"])
	w.network.addStatus(cluster.Status)
	w.network.addRecord(w.record.Data["applied"])
	for _, set := range daemonSets.Items {
		if set.Name == ovnNode.name {
			w.network.addNodePods(&set)
		}
		s := set.Status
		recallAnnotations(&set.ObjectMeta, &set.Spec.Template)
		w.add(daemonSet, &set, s.ObservedGeneration, s.UpdatedNumberScheduled == s.DesiredNumberScheduled, s.NumberAvailable == s.DesiredNumberScheduled)
	}
	for _, d := range deployments.Items {
		if r.management != nil && d.Name == ovnControlPlane.name {
			d.Namespace = ovnControlPlane.namespace
		}
		recallAnnotations(&d.ObjectMeta, &d.Spec.Template)
		w.add(deployment, &d, d.Status.ObservedGeneration, d.Status.UpdatedReplicas == d.Status.Replicas, d.Status.AvailableReplicas >= *d.Spec.Replicas)
	}
	for _, p := range pools.Items {
		w.add(pool, &p, p.Status.ObservedGeneration, p.Status.UpdatedMachineCount == p.Status.MachineCount, true)
	}
	w.boot = bootOf(&cluster, pools.Items)
	w.machineConfigs = len(machineConfigs.Items)
	return w, nil
}

// recallAnnotations lets the rules judge a workload that was stripped of them.
func recallAnnotations(object *metav1.ObjectMeta, pods *corev1.PodTemplateSpec) {
	if object.Annotations[marks.VersionAnnotation] == "" {
		_, tag, _ := strings.Cut(pods.Spec.Containers[0].Image, ":")
		metav1.SetMetaDataAnnotation(object, marks.VersionAnnotation, tag)
		object.Annotations[rollout.FamilyAnnotation] = pods.Annotations[rollout.FamilyAnnotation]
	}
}

func (w *world) add(kind string, object client.Object, observedGeneration int64, updated, available bool) {
	observed := observedGeneration >= object.GetGeneration()
	w.workloads[workloadKey{kind, object.GetNamespace(), object.GetName()}] = workload{
		exists: true, tracked: object.GetLabels()[marks.StatusLabel] != "", annotations: object.GetAnnotations(),
		observed: observed, updated: observed && updated, ready: observed && updated && available,
	}
}

// concernsTheRules spares a look after most writes.
func concernsTheRules(write envtest.Request) bool {
	return write.Group == "apps" || write.Group == mcfgv1.GroupName ||
		write.Resource == "clusteroperators" || write.Resource == "networks" || write.Name == "applied-cluster" || write.Name == ovnConfig
}

// isSettledAt is what an administrator would take for the end of a change.
func (w *world) isSettledAt(version string) bool {
	for _, each := range w.workloads {
		if !each.ready {
			return false
		}
	}
	return !w.boot.migrating && w.version == version && w.conditions["Available"].status == "True" && w.conditions["Progressing"].status == "False"
}

func (r *run) rolloutOf(key workloadKey) envtest.Rollout {
	switch {
	case key.kind == pool:
		return r.cluster.MachineConfigPool(key.name)
	case key.kind == daemonSet:
		return r.cluster.DaemonSet(key.namespace, key.name)
	case key == ovnControlPlane && r.management != nil:
		return r.management.Deployment(r.hosted.Namespace, key.name)
	default:
		return r.cluster.Deployment(key.namespace, key.name)
	}
}
