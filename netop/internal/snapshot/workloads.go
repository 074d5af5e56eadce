package snapshot

import (
	"context"
	"errors"
	"maps"
	"slices"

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
	wanted := slices.Concat(r.Running(&in.Spec).Workloads, frr.Workloads(in))
	if build.MultusEnabled(&in.Spec) {
		if missing := decide.MissingCA(in); missing != "" {
			return control.Transient("RenderError", &control.Waiting{For: missing})
		}
		wanted = append(wanted, plugin.Workload{Kind: "Deployment", Namespace: names.MultusNamespace, Name: names.AdmissionController, ControlPlane: true})
	}
	if r.Hosted && !in.Overrides.DisableNodeIdentity {
		wanted = append(wanted, plugin.Workload{Kind: "Deployment", Name: names.NodeIdentity, ControlPlane: true})
	}
	in.Live.DaemonSets, in.Live.Deployments = map[string]*appsv1.DaemonSet{}, map[string]*appsv1.Deployment{}
	upgrading := false
	for _, workload := range wanted {
		var found client.Object
		var err error
		switch {
		case workload.UpgradeOnly && !upgrading:
		case workload.Kind == "Deployment":
			found, err = readWorkload(ctx, r, workload, in.Live.Deployments)
		default:
			found, err = readWorkload(ctx, r, workload, in.Live.DaemonSets)
		}
		if err != nil {
			return err
		}
		upgrading = upgrading || found != nil && found.GetAnnotations()[marks.VersionAnnotation] != in.Release.Version
	}
	return nil
}

// readWorkload confirms an absence, which would lift every hold, unless that is usual.
func readWorkload[T any, P kube.Pointer[T]](ctx context.Context, r *Reader, workload plugin.Workload, into map[string]P) (client.Object, error) {
	cluster, hosted := r.Guest, r.Hosted && workload.ControlPlane
	if hosted {
		cluster, workload.Namespace = r.Management, r.ControlPlane.Namespace
	}
	if workload.UpgradeOnly {
		cluster.Live = cluster.Client
	}
	found, err := kube.Confirm[T, P](ctx, cluster.Client, cluster.Live, workload.Namespace, workload.Name, rolloutChanges())
	if hosted {
		err = inManagement(err)
	}
	if found == nil {
		return nil, err
	}
	into[workload.Name] = found
	return found, err
}

// ovn reads what only OVN-Kubernetes has a use for: its overrides, what its workloads may have lost, and the state of IPsec.
func (r *Reader) ovn(ctx context.Context, s *decide.Snapshot) (err error) {
	in := &s.Input
	gateway := in.Spec.DefaultNetwork.OVNKubernetesConfig.GatewayConfig
	if gateway == nil {
		s.Gateway, err = r.gateway(ctx)
	}
	reached, reachedErr := r.reachedVersion(ctx, rollout.LiveOf(in))
	mended := rollout.Mend(*rollout.LiveOf(in), in.Release, reached)
	in.Live.DefaultMasquerade = rollout.RecallMasquerade(&mended, gateway, s.Record.Notes.DefaultMasquerade)
	if mended.Node != nil {
		in.Live.DaemonSets[names.OVNNode] = mended.Node
	}
	if mended.ControlPlane != nil {
		in.Live.Deployments[names.OVNControlPlane] = mended.ControlPlane
	}
	if err := errors.Join(err, reachedErr, r.ovnOverrides(ctx, in), r.ipsecMachines(ctx, in)); err != nil {
		return err
	}
	return r.ipsecOwners(ctx, &in.Live.IPsec, s.Operator.UID)
}

// reachedVersion is empty unless it is needed, and known.
func (r *Reader) reachedVersion(ctx context.Context, live *rollout.Live) (string, error) {
	if !rollout.LacksVersion(live) {
		return "", nil
	}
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
