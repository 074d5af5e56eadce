package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/apply"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

// inherited reads the workloads that another operator has left. It looks for them
// once after that has written the record, and from then on follows those that were noted.
func (r *Reader) inherited(ctx context.Context, in *render.Input, noted map[string]render.InheritedNote) error {
	if in.Live.Applied == nil || noted != nil && len(noted) == 0 {
		return nil
	}
	tracked, err := r.tracked(ctx, in, noted == nil)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(noted)) {
		if _, listed := tracked[key]; !listed { // it may only have lost its labels
			if err := r.addByName(ctx, key, tracked); err != nil {
				return err
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tracked)) {
		workload := tracked[key]
		if note, found := noted[key]; found {
			workload.Note = &note
		} else if noted != nil || workload.ours {
			continue
		}
		if err := r.scripts(ctx, &workload.Inherited); err != nil {
			return err
		}
		in.Live.Inherited = append(in.Live.Inherited, workload.Inherited)
	}
	return nil
}

type candidate struct {
	render.Inherited

	// ours is true if the pod template is.
	ours bool
}

// candidates are by [render.Inherited.Key].
type candidates map[string]candidate

func (c candidates) add(cluster string, workload client.Object) {
	annotations := workload.GetAnnotations()
	found := render.Inherited{Cluster: cluster, Namespace: workload.GetNamespace(), Name: workload.GetName(), Version: annotations[marks.VersionAnnotation]}
	switch workload := workload.(type) {
	case *appsv1.DaemonSet:
		found.Kind, found.Template, found.OldPods = "DaemonSet", workload.Spec.Template, rollout.DaemonSetHasOldPods(workload)
	case *appsv1.Deployment:
		found.Kind, found.Template, found.OldPods = "Deployment", workload.Spec.Template, rollout.DeploymentRolling(workload)
	}
	c[found.Key()] = candidate{found, workload.GetLabels()[apply.SetLabel] != "" && annotations[apply.InheritedAnnotation] == ""}
}

// tracked lists the operands' workloads. What is read once is not worth a watch.
func (r *Reader) tracked(ctx context.Context, in *render.Input, once bool) (candidates, error) {
	var guest, management client.Reader = r.Guest.Client, r.Management.Client
	if once {
		guest, management = r.Guest.Live, r.Management.Live
	}
	owner := marks.Standalone
	if r.Hosted {
		owner = in.Cluster.Name
	}
	selector, err := labels.Parse(marks.StatusLabel + " in (," + owner + ")") // it is empty on those that count towards no status
	if err != nil {
		return nil, err
	}
	label := client.MatchingLabelsSelector{Selector: selector}
	var daemonSets appsv1.DaemonSetList
	var deployments, hosted appsv1.DeploymentList
	if r.Hosted {
		// A role that names the Deployments it allows is for a control plane that has no operands of upstream's to list.
		if err = management.List(ctx, &hosted, label, client.InNamespace(r.ControlPlane.Namespace), rolloutChanges()); apierrors.IsForbidden(err) {
			err = nil
		}
	}
	inGuest := []client.ListOption{label, rolloutChanges(), watchcache.OnlyReserved(true)}
	if err := errors.Join(inManagement(err), guest.List(ctx, &daemonSets, inGuest...), guest.List(ctx, &deployments, inGuest...)); err != nil {
		return nil, fmt.Errorf("listing the operands' workloads: %w", err)
	}
	found := candidates{}
	for n := range daemonSets.Items {
		found.add("", &daemonSets.Items[n])
	}
	for n := range deployments.Items {
		found.add("", &deployments.Items[n])
	}
	for n := range hosted.Items {
		found.add(marks.ManagementCluster, &hosted.Items[n])
	}
	return found, nil
}

// home is false for a place that is not the operator's. A hosted cluster's notes are untrusted.
func (r *Reader) home(cluster, namespace string) (kube.Cluster, bool) {
	if cluster == "" {
		return r.Guest, true
	}
	return r.Management, r.Hosted && cluster == marks.ManagementCluster && namespace == r.ControlPlane.Namespace
}

func (r *Reader) addByName(ctx context.Context, key string, into candidates) error {
	parts := strings.Split(key, "/")
	if len(parts) != 4 || parts[2] == "" || parts[3] == "" {
		return nil
	}
	cluster, allowed := r.home(parts[0], parts[2])
	workload := map[string]client.Object{"DaemonSet": &appsv1.DaemonSet{}, "Deployment": &appsv1.Deployment{}}[parts[1]]
	if !allowed || workload == nil {
		return nil
	}
	err := cluster.Live.Get(ctx, client.ObjectKey{Namespace: parts[2], Name: parts[3]}, workload)
	if err == nil {
		into.add(parts[0], workload)
	}
	return client.IgnoreNotFound(err)
}

// scripts reads every ConfigMap that a workload mounts when it is first seen, and later only those that were noted.
func (r *Reader) scripts(ctx context.Context, workload *render.Inherited) error {
	cluster, _ := r.home(workload.Cluster, workload.Namespace)
	var configMaps []string
	if workload.Note != nil {
		configMaps = workload.Note.Scripts
	} else {
		for _, volume := range workload.Template.Spec.Volumes {
			if volume.ConfigMap != nil {
				configMaps = append(configMaps, volume.ConfigMap.Name)
			}
		}
	}
	var first client.Reader = cluster.Client
	if workload.Note == nil {
		first = cluster.Live
	}
	workload.Scripts = map[string]map[string]string{}
	for _, name := range configMaps {
		found, err := kube.Confirm[corev1.ConfigMap](ctx, first, cluster.Live, workload.Namespace, name)
		if err != nil {
			return err
		}
		if found != nil {
			maps.DeleteFunc(found.Data, func(key, _ string) bool { return !strings.HasSuffix(key, ".sh") })
			workload.Scripts[name] = found.Data
		}
	}
	return nil
}
