package snapshot

import (
	"context"
	"errors"
	"maps"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/frr"
	"example.com/netop/internal/rollout"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// rolloutChanges ignores the status writes between the start of a rollout and its end.
func rolloutChanges() watchcache.WakeWhen {
	type progress struct{ rolling, settled, oldPods, pulled bool }
	progressOf := func(object client.Object) progress {
		switch workload := object.(type) {
		case *appsv1.DaemonSet:
			return progress{rollout.DaemonSetRolling(workload), rollout.DaemonSetSettled(workload), rollout.DaemonSetHasOldPods(workload), rollout.ImagePulled(workload)}
		case *appsv1.Deployment:
			return progress{rolling: rollout.DeploymentRolling(workload)}
		}
		return progress{}
	}
	return func(before, after client.Object) bool {
		return progressOf(before) != progressOf(after) ||
			before.GetGeneration() != after.GetGeneration() || !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
	}
}

// workloads reads those that the plugin asks for, and those of the built-in operands.
func (r *Reader) workloads(ctx context.Context, in *render.Input) error {
	in.Live.DaemonSets, in.Live.Deployments = map[string]*appsv1.DaemonSet{}, map[string]*appsv1.Deployment{}
	builtIn := frr.Workloads(in)
	if build.MultusEnabled(&in.Spec) {
		if missing := decide.MissingCA(in); missing != "" {
			return control.Transient("RenderError", &control.Waiting{For: missing})
		}
		builtIn = append(builtIn, plugin.Workload{Kind: "Deployment", Namespace: names.MultusNamespace, Name: names.AdmissionController, ControlPlane: true})
	}
	if r.Hosted && !in.Overrides.DisableNodeIdentity {
		builtIn = append(builtIn, plugin.Workload{Kind: "Deployment", Name: names.NodeIdentity, ControlPlane: true})
	}
	for _, workload := range builtIn {
		if _, err := readWorkload(ctx, r, workload, false, in.Live.Deployments); err != nil {
			return err
		}
	}
	return r.pluginWorkloads(ctx, in)
}

func (r *Reader) pluginWorkloads(ctx context.Context, in *render.Input) (err error) {
	installed, upgrading, lost := in.Live.Applied != nil, false, false
	for _, workload := range r.Observed(&in.Spec).Workloads {
		var found client.Object
		switch {
		case workload.UpgradeOnly && !upgrading:
		case workload.Kind == "Deployment":
			found, err = readWorkload(ctx, r, workload, installed, in.Live.Deployments)
		default:
			found, err = readWorkload(ctx, r, workload, installed, in.Live.DaemonSets)
		}
		if err != nil {
			return err
		}
		var version string
		if found != nil {
			version = found.GetAnnotations()[marks.VersionAnnotation]
		}
		upgrading, lost = upgrading || found != nil && version != in.Release.Version, lost || version == "" && !workload.UpgradeOnly
	}
	if installed && lost {
		in.Live.Reached, err = r.reachedVersion(ctx)
	}
	return err
}

// readWorkload confirms an absence, which would lift every hold, unless that is usual.
// If mayBeHeld, the copy of a held workload stands in for one that was deleted.
func readWorkload[T any, P kube.Pointer[T]](ctx context.Context, r *Reader, workload plugin.Workload, mayBeHeld bool, into map[string]P) (client.Object, error) {
	cluster, hosted := r.Guest, r.Hosted && workload.ControlPlane
	if hosted {
		cluster, workload.Namespace = r.Management, r.ControlPlane.Namespace
	}
	if workload.UpgradeOnly {
		cluster.Live = cluster.Client
	}
	found, err := kube.Confirm[T, P](ctx, cluster.Client, cluster.Live, workload.Namespace, workload.Name, rolloutChanges())
	if found == nil && err == nil && mayBeHeld {
		var saved map[string]string
		saved, err = configMapData(ctx, cluster.Live, workload.Namespace, decide.HeldCopyName(workload.Kind, workload.Name))
		found = decide.FromHeldCopy[T](saved)
	}
	if hosted {
		err = inManagement(err)
	}
	if found == nil {
		return nil, err
	}
	into[workload.Name] = found
	return found, err
}

// reachedVersion is empty if none has been.
func (r *Reader) reachedVersion(ctx context.Context) (string, error) {
	operator, err := kube.Find[configv1.ClusterOperator](ctx, r.Guest.Live, "", names.ClusterOperator)
	if operator == nil || len(operator.Status.Versions) == 0 {
		return "", err
	}
	return operator.Status.Versions[0].Version, nil
}

func (r *Reader) nodeIdentity(ctx context.Context, in *render.Input) error {
	if in.Overrides.DisableNodeIdentity || r.Hosted {
		return nil
	}
	ca, caErr := configMapData(ctx, r.Guest, names.NodeIdentityNamespace, names.NodeIdentity+"-ca")
	bootstrap, bootstrapErr := configMapData(ctx, r.Guest, metav1.NamespaceSystem, "bootstrap")
	in.Cluster.NodeIdentityCA, in.Cluster.Bootstrapping = ca["ca-bundle.crt"], bootstrap["status"] != "complete"
	if bootstrap == nil && bootstrapErr == nil { // the webhook was made when bootstrap ended, and must be kept current
		webhook := kube.Metadata(admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"), "", names.NodeIdentity+".openshift.io")
		err := r.Guest.Get(ctx, client.ObjectKeyFromObject(webhook), webhook, watchcache.Existence())
		in.Cluster.Bootstrapping, bootstrapErr = err != nil, kube.IgnoreMissing(err)
	}
	server, err := kube.Find[appsv1.DaemonSet](ctx, r.Guest, names.NodeIdentityNamespace, names.NodeIdentity, rolloutChanges())
	if server != nil {
		in.Live.DaemonSets[names.NodeIdentity] = server
	}
	return errors.Join(caErr, bootstrapErr, err)
}
