package simulator

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The kinds of workload.
const (
	DaemonSet   = "DaemonSet"
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	Job         = "Job"
)

const node = "Node"

// workload is what the three kinds have in common. The pointers lead into the object.
type workload[Status any] struct {
	object   client.Object
	template *corev1.PodTemplateSpec
	observed *int64
	status   *Status
	// replicas is nil for one pod on each node.
	replicas **int32
	report   func(t tally, revision string) Status
}

func (s *Simulator) rollOutDaemonSet(ctx context.Context, key Key) error {
	set := &appsv1.DaemonSet{}
	return rollOut(ctx, s, key, workload[appsv1.DaemonSetStatus]{
		object: set, template: &set.Spec.Template, observed: &set.Status.ObservedGeneration, status: &set.Status,
		report: func(t tally, _ string) appsv1.DaemonSetStatus {
			return appsv1.DaemonSetStatus{
				ObservedGeneration: set.Generation, DesiredNumberScheduled: t.all, CurrentNumberScheduled: t.all,
				UpdatedNumberScheduled: t.updated, NumberReady: t.ready, NumberAvailable: t.ready, NumberUnavailable: t.all - t.ready,
			}
		},
	})
}

func (s *Simulator) rollOutDeployment(ctx context.Context, key Key) error {
	d := &appsv1.Deployment{}
	return rollOut(ctx, s, key, workload[appsv1.DeploymentStatus]{
		object: d, template: &d.Spec.Template, observed: &d.Status.ObservedGeneration, status: &d.Status, replicas: &d.Spec.Replicas,
		report: func(t tally, _ string) appsv1.DeploymentStatus {
			available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"}
			if t.ready < min(t.all, max(1, t.all-1)) { // one of several may be missing
				available.Status, available.Reason = corev1.ConditionFalse, "MinimumReplicasUnavailable"
			}
			progressing := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"}
			if t.done < t.all {
				progressing.Reason = "ReplicaSetUpdated"
			}
			return appsv1.DeploymentStatus{
				ObservedGeneration: d.Generation, Replicas: t.all, UpdatedReplicas: t.updated,
				ReadyReplicas: t.ready, AvailableReplicas: t.ready, UnavailableReplicas: t.all - t.ready,
				Conditions: []appsv1.DeploymentCondition{available, progressing},
			}
		},
	})
}

func (s *Simulator) rollOutStatefulSet(ctx context.Context, key Key) error {
	set := &appsv1.StatefulSet{}
	return rollOut(ctx, s, key, workload[appsv1.StatefulSetStatus]{
		object: set, template: &set.Spec.Template, observed: &set.Status.ObservedGeneration, status: &set.Status, replicas: &set.Spec.Replicas,
		report: func(t tally, revision string) appsv1.StatefulSetStatus {
			status := appsv1.StatefulSetStatus{
				ObservedGeneration: set.Generation, Replicas: t.all, UpdatedReplicas: t.updated, ReadyReplicas: t.ready, AvailableReplicas: t.ready,
				CurrentRevision: set.Status.CurrentRevision, CurrentReplicas: t.all - t.updated, UpdateRevision: set.Name + "-" + revision,
			}
			if t.done == t.all || status.CurrentRevision == "" || status.CurrentRevision == status.UpdateRevision {
				status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, t.updated
			}
			return status
		},
	})
}

func rollOut[Status any](ctx context.Context, s *Simulator, key Key, w workload[Status]) error {
	r := s.rolloutOf(key)
	if err := s.Client.Get(ctx, key.object(), w.object); apierrors.IsNotFound(err) {
		r.attach("")
		return s.showCrash(ctx, r, nil)
	} else if err != nil {
		return err
	}
	revision, err := revisionOf(w.template)
	if err != nil {
		return err
	}
	nodes, err := s.nodes(ctx)
	if err != nil {
		return err
	}
	members := daemons(w.template, nodes)
	if w.replicas != nil {
		members = replicas(w.template, nodes, int(ptr.Deref(*w.replicas, 1)))
	}
	cameWithStatus := r.attach(w.object.GetUID()) && *w.observed == w.object.GetGeneration()
	r.resize(members, revision, cameWithStatus)
	if cameWithStatus {
		r.written = w.report(r.tally(revision), revision)
	}
	return r.advance(revision, func() error {
		// The pod comes first, since the status is what makes an operator look for it.
		var crashed *corev1.Pod
		if m := r.failing(); m != nil {
			crashed = podOf(key, w.object, w.template, m)
		}
		if err := s.showCrash(ctx, r, crashed); err != nil {
			return err
		}
		return writeStatus(ctx, s.Client, r, w.object, w.status, w.report(r.tally(revision), revision))
	})
}

func (s *Simulator) nodes(ctx context.Context) ([]corev1.Node, error) {
	list := &corev1.NodeList{}
	err := s.Client.List(ctx, list)
	return list.Items, err
}

func daemons(template *corev1.PodTemplateSpec, nodes []corev1.Node) (members []member) {
	for _, n := range nodes {
		if fits(template, &n) {
			members = append(members, member{name: n.Name, node: n.Name, stranded: isDown(&n)})
		}
	}
	return members
}

func replicas(template *corev1.PodTemplateSpec, nodes []corev1.Node, count int) []member {
	nodes = slices.DeleteFunc(nodes, func(n corev1.Node) bool { return isDown(&n) || !fits(template, &n) })
	members := make([]member, count)
	for i := range members {
		members[i] = member{name: strconv.Itoa(i), stranded: len(nodes) == 0}
		if len(nodes) > 0 {
			members[i].node = nodes[i%len(nodes)].Name
		}
	}
	return members
}

// fits goes by node name, selector, required affinity and the taints that do not merely reflect a node's health.
func fits(template *corev1.PodTemplateSpec, n *corev1.Node) bool {
	spec := template.Spec
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}).Match(n) // a bad term matches nothing
	_, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), n.Spec.Taints, spec.Tolerations, func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}, false)
	return matches && !repelled && (spec.NodeName == "" || spec.NodeName == n.Name)
}

// isDown is false for a node that a test made with no conditions.
func isDown(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
}

func podOf(key Key, owner client.Object, template *corev1.PodTemplateSpec, m *member) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy()}
	p.Namespace, p.Name, p.Spec.NodeName = key.Namespace, key.Name+"-"+m.name, m.node
	api := appsv1.SchemeGroupVersion
	if key.Kind == Job {
		api = batchv1.SchemeGroupVersion
	}
	p.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, api.WithKind(key.Kind))}
	// Volumes may come from claim templates, and the priority class may not exist here; neither matters to a pod that never runs.
	p.Spec.PriorityClassName, p.Spec.Volumes = "", nil
	for _, containers := range [][]corev1.Container{p.Spec.InitContainers, p.Spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts, containers[i].VolumeDevices = nil, nil
		}
	}
	return p
}

// showCrash makes p, which may be nil, the rollout's only pod.
func (s *Simulator) showCrash(ctx context.Context, r *rollout, p *corev1.Pod) error {
	if r.crashed != nil && (p == nil || p.Name != r.crashed.GetName()) {
		if err := s.Client.Delete(ctx, r.crashed, client.GracePeriodSeconds(0)); client.IgnoreNotFound(err) != nil {
			return err
		}
		r.crashed = nil
	}
	if p == nil {
		return nil
	}
	err := s.Client.Create(ctx, p)
	if apierrors.IsAlreadyExists(err) {
		err = s.Client.Get(ctx, client.ObjectKeyFromObject(p), p)
	}
	if err != nil {
		return err
	}
	r.crashed = p
	return s.setPodState(ctx, p, crashing)
}
