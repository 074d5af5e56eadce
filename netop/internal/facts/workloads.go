package facts

import (
	"context"
	"errors"
	"maps"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/rollout"
	"example.com/netop/internal/watchcache"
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

// workload confirms an absence, which would lift every hold.
func workload[T any, P kube.Pointer[T]](ctx context.Context, cluster control.Cluster, namespace, name string) (P, error) {
	return kube.Confirm[T, P](ctx, cluster.Client, cluster.Live, namespace, name, rolloutChanges())
}

// controlPlaneDeployment is in the management cluster when hosted.
func (r *Reader) controlPlaneDeployment(ctx context.Context, namespace, name string) (*appsv1.Deployment, error) {
	if hosted := r.Options.Hosted; hosted != nil {
		deployment, err := workload[appsv1.Deployment](ctx, r.Management, hosted.Namespace, name)
		return deployment, inManagement(err)
	}
	return workload[appsv1.Deployment](ctx, r.Guest, namespace, name)
}

func (r *Reader) ovnWorkloads(ctx context.Context, in *render.Input) error {
	var nodeErr, controlPlaneErr, prePullerErr error
	in.Live.Node, nodeErr = workload[appsv1.DaemonSet](ctx, r.Guest, names.OVNNamespace, names.OVNNode)
	in.Live.ControlPlane, controlPlaneErr = r.controlPlaneDeployment(ctx, names.OVNNamespace, names.OVNControlPlane)
	if in.Live.Node != nil && in.Live.Node.Annotations[names.VersionAnnotation] != in.Release.Version {
		in.Live.PrePuller, prePullerErr = kube.Find[appsv1.DaemonSet](ctx, r.Guest, names.OVNNamespace, names.OVNPrePuller, rolloutChanges())
	}
	reached, reachedErr := r.reachedVersion(ctx, &in.Live)
	in.Live = rollout.Mend(in.Live, in.Release, reached)
	return errors.Join(nodeErr, controlPlaneErr, prePullerErr, reachedErr)
}

// reachedVersion is empty unless it is needed, and known.
func (r *Reader) reachedVersion(ctx context.Context, live *render.Live) (string, error) {
	if !rollout.LacksVersion(live) {
		return "", nil
	}
	operator, err := kube.Find[configv1.ClusterOperator](ctx, r.Guest.Live, "", names.ClusterOperator)
	if operator == nil || len(operator.Status.Versions) == 0 {
		return "", err
	}
	return operator.Status.Versions[0].Version, nil
}

func (r *Reader) nodeIdentity(ctx context.Context, in *render.Input) (err error) {
	if in.Overrides.DisableNodeIdentity {
		return nil
	}
	if r.Hosted {
		in.Live.IdentityDeployment, err = r.controlPlaneDeployment(ctx, "", names.NodeIdentity)
		return err
	}
	ca, caErr := configMapData(ctx, r.Guest, names.NodeIdentityNamespace, names.NodeIdentity+"-ca")
	bootstrap, bootstrapErr := configMapData(ctx, r.Guest, metav1.NamespaceSystem, "bootstrap")
	in.Cluster.NodeIdentityCA, in.Cluster.Bootstrapping = ca["ca-bundle.crt"], bootstrap["status"] != "complete"
	if bootstrap == nil && bootstrapErr == nil { // the webhook was made when bootstrap ended, and must be kept current
		webhook := kube.Metadata(admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"), "", names.NodeIdentity+".openshift.io")
		err := r.Guest.Get(ctx, client.ObjectKeyFromObject(webhook), webhook, watchcache.Existence())
		in.Cluster.Bootstrapping, bootstrapErr = err != nil, kube.IgnoreMissing(err)
	}
	in.Live.IdentityDaemonSet, err = kube.Find[appsv1.DaemonSet](ctx, r.Guest, names.NodeIdentityNamespace, names.NodeIdentity, rolloutChanges())
	return errors.Join(caErr, bootstrapErr, err)
}
