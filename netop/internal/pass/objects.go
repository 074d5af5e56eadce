package pass

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

const (
	applyFailed = "ApplyOperatorConfig"
	// storedLimit is what a ConfigMap holds. It also keeps the ClusterOperator within etcd's limit.
	storedLimit = corev1.MaxSecretSize
)

// ApplyOptions are those of a standalone cluster's main pass.
func ApplyOptions() apply.Options {
	return apply.Options{
		FieldManager: manager,
		Set:          names.Standalone,
		Fingerprints: client.ObjectKey{Namespace: names.OperatorNamespace, Name: "applied-fingerprints"},
		Supersedes:   []string{names.Operator},
	}
}

func (p *pass) render(context.Context) (err error) {
	if p.output, err = Render(p.input, p.Plugin, p.Components); err == nil {
		err = p.finish(p.output.Objects)
	}
	return control.Transient("RenderError", err)
}

// finish sets owners and calls the embedder's hook. CRDs and namespaces get no
// owner: deleting Network.operator must not delete users' objects.
func (p *pass) finish(objects []*unstructured.Unstructured) error {
	owner := *metav1.NewControllerRef(p.operator, operv1.GroupVersion.WithKind("Network"))
	for _, object := range objects {
		if kind := object.GetKind(); p.operator.UID != "" && clusterOf(object) == "" && kind != kube.CRDKind().Kind && kind != "Namespace" {
			object.SetOwnerReferences(append(object.GetOwnerReferences(), owner))
		}
	}
	return Adjust(objects, p.Adjust)
}

// Adjust calls the embedder's hook, which may be nil, for each object.
func Adjust(objects []*unstructured.Unstructured, hook func(*unstructured.Unstructured) error) error {
	if hook == nil {
		return nil
	}
	for _, object := range objects {
		if err := hook(object); err != nil {
			return fmt.Errorf("adjusting %s %s: %w", object.GetKind(), kube.Key(object.GetNamespace(), object.GetName()), err)
		}
	}
	return nil
}

func clusterOf(object *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", apply.ClusterAnnotation)
	if name == names.GuestCluster {
		return ""
	}
	return name
}

func (p *pass) applierOf(options apply.Options) (_ *apply.Applier, err error) {
	if applier := p.appliers[options.Set]; applier != nil {
		return applier, nil
	}
	options.FieldManager, options.Live = manager, p.env.Guest.Live
	if hosted := p.Facts.Hosted; hosted != nil {
		options.Clusters = map[string]apply.Cluster{
			names.ManagementCluster: {Client: p.env.Management.Client, Live: p.env.Management.Live, Namespace: hosted.Namespace},
		}
	}
	p.appliers[options.Set], err = apply.New(p.env.Guest.Client, options)
	return p.appliers[options.Set], err
}

func (p *pass) list(ctx context.Context) (err error) {
	options := ApplyOptions()
	if p.env.Hosted {
		options.Set = HostedSet // or the management cluster's own operator would cache every tenant's objects
	}
	if p.applier, err = p.applierOf(options); err != nil {
		return err
	}
	if p.inventory.stored, err = inventory.Read(ctx, p.env.Guest); err != nil {
		return err
	}
	// An object left out here fails to apply too, and then nothing is pruned. If its
	// errors are ignored, it is kept for being of an unknown kind.
	rendered, _ := p.applier.Inventory(p.output.Objects)
	p.inventory.wanted = slices.Concat(
		[]apply.Ref{{Resource: "configmaps", Namespace: names.OperatorNamespace, Name: recordName}},
		rendered,
		[]apply.Ref{ // for must-gather
			{Resource: "namespaces", Name: names.OperatorNamespace},
			{Group: operv1.GroupName, Resource: "networks", Name: names.Singleton},
			{Resource: "namespaces", Name: names.CloudNetworkNamespace},
		})
	return nil
}

// HostedSet is the applied set of every hosted cluster.
const HostedSet = "hosted"

// encodeRecord refuses a spec that the cluster could not store.
func (p *pass) encodeRecord() ([]byte, error) {
	encoded, err := json.Marshal(p.output.Spec)
	if err != nil {
		return nil, control.Fault("InternalError", err)
	}
	if size := max(len(encoded)+len(recordKey), inventory.Size(p.inventory.wanted)); size > storedLimit {
		return nil, refused(&config.Error{Verdict: config.Invalid, Problems: []config.Problem{{
			Field: "spec.additionalNetworks",
			Message: fmt.Sprintf("recording this spec and its objects takes %d bytes, and the cluster stores at most %d in one object; "+
				"create some of the NetworkAttachmentDefinitions directly instead", size, storedLimit),
		}}})
	}
	return encoded, nil
}

func (p *pass) remember(ctx context.Context) error {
	encoded, err := p.encodeRecord()
	if err != nil {
		return err
	}
	if err := p.record.write(ctx, p.env.Guest, encoded); err != nil {
		return control.Transient(applyFailed, err)
	}
	wanted := sets.New(p.inventory.wanted...)
	leftovers := slices.DeleteFunc(slices.Clone(p.inventory.stored), wanted.Has)
	if sets.New(p.inventory.stored...).IsSuperset(wanted) {
		return nil
	}
	return control.Transient(applyFailed, inventory.Write(ctx, p.env.Guest, slices.Concat(p.inventory.wanted, leftovers)))
}

func (p *pass) apply(ctx context.Context) error {
	p.guardRequests()
	changes, err := p.applier.Apply(ctx, p.output.Objects)
	if err != nil && ctx.Err() == nil && p.awaitsFirstCertificates(changes) {
		err, p.again = nil, control.Sooner(p.again, time.Second)
	}
	p.report(ctx, changes)
	p.Status.SetPass(p.summary())
	return control.Transient(applyFailed, err)
}

// report logs what changed, and has an ignored failure tried again.
func (p *pass) report(ctx context.Context, changes []apply.Change) {
	p.Metrics.Changes(changes)
	log := logr.FromContextOrDiscard(ctx)
	for _, change := range changes {
		switch change.Action {
		case apply.Unchanged, apply.Held, apply.Kept:
		case apply.Failed:
			log.V(1).Info("failed", "error", change.Err.Error())
			if !kube.IsMissing(change.Err) && !apierrors.IsForbidden(change.Err) {
				p.again = control.Sooner(p.again, ignoredRetry)
			}
		default:
			log.Info(string(change.Action), "object", change.Object())
		}
	}
}

const ignoredRetry = 5 * time.Second

// summary is what the status manager needs to know of the rendered objects.
func (p *pass) summary() status.Pass {
	summary := status.Pass{Steps: p.output.Steps}
	if missing := facts.MissingCA(&p.input); missing != nil {
		summary.Steps = append(slices.Clone(summary.Steps), missing.Error())
	}
	for _, object := range p.output.Objects {
		switch kind := object.GroupVersionKind(); {
		case names.IsWorkload(kind):
			annotations := object.GetAnnotations()
			_, nonCritical := annotations[names.NonCriticalAnnotation]
			_, postponed := annotations[apply.CreateWaitAnnotation]
			if object.GetLabels()[names.StatusLabel] != "" && !postponed {
				workload := status.Workload{Cluster: clusterOf(object), Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), Critical: !nonCritical}
				summary.Workloads = append(summary.Workloads, workload)
				if slices.Contains(p.output.Awaited, object) {
					summary.Awaited = append(summary.Awaited, workload)
				}
			}
		case kind.Kind == "MachineConfig":
			summary.MachineConfigs = append(summary.MachineConfigs, status.MachineConfig{Name: object.GetName(), Role: object.GetLabels()[names.MachineConfigRoleLabel]})
		}
	}
	return summary
}
