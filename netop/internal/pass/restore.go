package pass

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/names"
)

const noOperatorConfig = "NoOperatorConfig"

// isBlank is true of an object that no pass has filled in, and that is no copy
// of one: every pass sets this field, and neither an installer nor the CRD does.
func isBlank(operator *operv1.Network) bool {
	return operator == nil || operator.Spec.DisableMultiNetwork == nil
}

// outlived tells whether the object that the record came from is gone, with at most a blank one in its place.
func (r *record) outlived(operator *operv1.Network) bool {
	switch {
	case r.spec == nil || !isBlank(operator):
		return false
	case operator == nil || operator.UID == "":
		return true
	case r.notes.Source != "":
		return r.notes.Source != operator.UID
	}
	return r.stored != nil && operator.CreationTimestamp.After(r.stored.CreationTimestamp.Time)
}

// source is the spec that the record came from, without what a render adds.
func (p *pass) source() *operv1.NetworkSpec {
	spec := p.record.spec.DeepCopy()
	spec.ManagementState = cmp.Or(spec.ManagementState, operv1.Managed)
	if p.record.notes.Unmanaged {
		spec.ManagementState = operv1.Unmanaged
	}
	if p.record.notes.KubeProxyForDPUs {
		spec.DeployKubeProxy, spec.KubeProxyConfig = new(false), nil
	}
	if m := spec.Migration; m != nil && m.MTU != nil && m.MTU.Network != nil && m.MTU.Network.From != nil {
		setMTU(p.Plugin, spec, *m.MTU.Network.From)
	}
	return spec
}

// restore brings back a Network.operator that was deleted. A blank one would
// turn off all that the administrator had turned on.
func (p *pass) restore(ctx context.Context) error {
	if p.record.spec == nil && isBlank(p.operator) {
		return p.requireNewCluster(ctx)
	}
	if !p.record.outlived(p.operator) {
		return nil
	}
	restored, err := p.writeSource(ctx)
	if err != nil {
		return control.Transient(noOperatorConfig, fmt.Errorf("restoring Network.operator/cluster, which was deleted: %w", err))
	}
	p.operator = restored
	p.announce(ctx, "OperatorConfigRestored", "Network.operator/cluster was deleted, and has been restored from the spec last applied, in ConfigMap "+
		names.OperatorNamespace+"/"+recordName+". To change the network, edit the object")
	return nil
}

func (p *pass) requireNewCluster(ctx context.Context) error {
	installed, err := facts.WasInstalled(ctx, p.env.Guest.Live)
	if !installed {
		return err
	}
	return control.Fault(noOperatorConfig, errors.New("the spec of this running network is lost: Network.operator/cluster is missing or blank, and so is ConfigMap "+
		names.OperatorNamespace+"/"+recordName+". The network is left as it runs. Restore either from a backup; or write Network.operator/cluster "+
		"with every setting that the cluster needs, and state spec.disableMultiNetwork to show that it is complete"))
}

// writeSource uses no apply: the next one would drop spec.migration, which a pass never sends.
func (p *pass) writeSource(ctx context.Context) (*operv1.Network, error) {
	source := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}, Spec: *p.source()}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(source)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(operv1.GroupVersion.WithKind("Network"))
	delete(content, "status")
	if m := source.Spec.Migration; m != nil && m.Features != nil {
		// The Go type leaves out a false flag, and the CRD would turn it on.
		flags := map[string]any{"egressIP": m.Features.EgressIP, "egressFirewall": m.Features.EgressFirewall, "multicast": m.Features.Multicast}
		if err := unstructured.SetNestedMap(content, flags, "spec", "migration", "features"); err != nil {
			return nil, err
		}
	}
	if p.operator == nil {
		err = p.env.Guest.Create(ctx, object, client.FieldOwner(names.Operator))
	} else {
		object.SetResourceVersion(p.operator.ResourceVersion)
		var patch []byte
		if patch, err = json.Marshal(content); err == nil {
			err = p.env.Guest.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(names.Operator))
		}
	}
	if err != nil {
		return nil, err
	}
	restored := &operv1.Network{}
	return restored, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, restored)
}

// announce logs a recovery, and puts a Warning event on Network.operator. An event that cannot be written fails nothing.
func (p *pass) announce(ctx context.Context, reason, message string) {
	log, now := logr.FromContextOrDiscard(ctx), metav1.NewTime(p.env.Clock.Now())
	log.Info(message, "reason", reason)
	if err := p.env.Guest.Create(ctx, &corev1.Event{
		// The API server takes the events of an object without a namespace here only.
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "network-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: operv1.GroupVersion.String(), Kind: "Network", Name: names.Singleton, UID: p.operator.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: names.Operator}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}); err != nil {
		log.Error(err, "could not record an event")
	}
}
