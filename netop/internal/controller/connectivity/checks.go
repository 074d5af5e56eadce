package connectivity

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/names"
)

const (
	managedByLabel = "networking.openshift.io/managedBy"
	managedBy      = "oc-connectivity-check-controller"
	fieldManager   = "ConnectivityCheckController"

	// servedSoon is ample time for a new CRD to be served.
	servedSoon = time.Second
)

// check is the part of a PodNetworkConnectivityCheck that is ours.
type check struct {
	SourcePod      string `json:"sourcePod"`
	TargetEndpoint string `json:"targetEndpoint"`

	owner metav1.OwnerReference
	// keepOnly is for a target that is not ready. A pod that is starting gets no check
	// yet, but one whose node is cut off keeps its own, which is there to record just that.
	keepOnly bool
}

// wantedChecks returns them by name.
func wantedChecks(sources []source, targets []target) map[string]check {
	var nodes []string
	for _, s := range sources {
		nodes = append(nodes, s.node.Name)
	}
	for _, t := range targets {
		nodes = append(nodes, t.node)
	}
	short := shortNames(nodes)
	checks := map[string]check{}
	for _, s := range sources {
		for _, t := range targets {
			name := sourceApp + "-" + short[s.node.Name] + "-to-" + t.name
			if t.node != "" {
				name += "-" + short[t.node]
			}
			if _, taken := checks[name]; !taken || !t.unready {
				checks[name] = check{SourcePod: s.pod, TargetEndpoint: t.address, owner: s.node, keepOnly: t.unready}
			}
		}
	}
	return checks
}

// shortNames drops each node's domain, where what is left still tells it from the others.
func shortNames(nodes []string) map[string]string {
	byHost := map[string][]string{}
	for _, node := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
		host, _, _ := strings.Cut(node, ".")
		byHost[host] = append(byHost[host], node)
	}
	short := map[string]string{}
	for host, namesakes := range byHost {
		for _, node := range namesakes {
			short[node] = node
			if len(namesakes) == 1 && net.ParseIP(node) == nil {
				short[node] = host
			}
		}
	}
	return short
}

// listChecks leaves out their results, which are large and change every minute.
func listChecks(ctx context.Context, reader client.Reader) ([]v1alpha1.PodNetworkConnectivityCheck, error) {
	var list v1alpha1.PodNetworkConnectivityCheckList
	err := reader.List(ctx, &list, client.InNamespace(names.DiagnosticsNamespace), watchcache.View{Name: "spec", Trim: func(object client.Object) {
		if c, ok := object.(*v1alpha1.PodNetworkConnectivityCheck); ok {
			c.Status = v1alpha1.PodNetworkConnectivityCheckStatus{}
		}
	}})
	return list.Items, err
}

func keepChecks(ctx context.Context, env *control.Env, wanted map[string]check) (time.Duration, error) {
	existing, err := listChecks(ctx, env.Guest)
	if kube.IsMissing(err) {
		return servedSoon, nil
	} else if err != nil {
		return 0, err
	}
	var errs control.Failures
	current := map[string]*v1alpha1.PodNetworkConnectivityCheck{}
	for _, have := range existing {
		current[have.Name] = &have
		if want, isWanted := wanted[have.Name]; have.Labels[managedByLabel] == managedBy && (!isWanted || want.keepOnly && have.Spec.TargetEndpoint != want.TargetEndpoint) {
			errs.Add(client.IgnoreNotFound(env.Guest.Delete(ctx, &have)))
		}
	}
	var skeletons []any
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if want, have := wanted[name], current[name]; !want.keepOnly || have != nil && have.Spec.TargetEndpoint == want.TargetEndpoint {
			skeletons = append(skeletons, kube.Metadata(v1alpha1.GroupVersion.WithKind("PodNetworkConnectivityCheck"), names.DiagnosticsNamespace, name))
		}
	}
	patched, err := output.Patched(ctx, env, skeletons...)
	if err != nil {
		return 0, errors.Join(errs.Err(), err)
	}
	for _, added := range patched {
		name := added.GetName()
		want, have := wanted[name], current[name]
		if have != nil && have.Labels[managedByLabel] == managedBy && have.Spec.SourcePod == want.SourcePod && have.Spec.TargetEndpoint == want.TargetEndpoint &&
			output.HasMetadata(have, added) && slices.ContainsFunc(have.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == want.owner.UID }) {
			continue
		}
		object := &v1alpha1.PodNetworkConnectivityCheck{ObjectMeta: metav1.ObjectMeta{Namespace: names.DiagnosticsNamespace, Name: name}}
		fields := kube.Fields{Labels: added.GetLabels(), Annotations: added.GetAnnotations(), Owners: []metav1.OwnerReference{want.owner}, Spec: want}
		output.Set(&fields.Labels, managedByLabel, managedBy)
		if err := kube.Apply(ctx, env.Guest, fieldManager, object, fields); err != nil {
			errs.Add(fmt.Errorf("writing PodNetworkConnectivityCheck %s: %w", name, err))
		}
	}
	return 0, errs.Err()
}

func deleteAllChecks(ctx context.Context, c client.Client) error {
	existing, err := listChecks(ctx, c)
	var errs control.Failures
	errs.Add(kube.IgnoreMissing(err))
	for _, have := range existing {
		errs.Add(client.IgnoreNotFound(c.Delete(ctx, &have)))
	}
	return errs.Err()
}
