package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/internal/snapshot"
	"example.com/netop/status"
)

const noOperatorConfig = "NoOperatorConfig"

// recoverState begins a snapshot, and puts back a Network.operator or a record that was
// lost. It comes before the spec is judged, which may end the pass.
func (c *Committer) recoverState(ctx context.Context) (decide.Snapshot, error) {
	s, absent, err := c.read.Begin(ctx)
	if err == nil && s.Operator.Spec.ManagementState != operv1.Unmanaged {
		s.Operator, err = c.restore(ctx, s)
	}
	switch {
	case s.Operator.Spec.ManagementState == operv1.Unmanaged:
		c.Status.SetPass(status.Pass{Unmanaged: true})
		return s, cmp.Or(c.noteUnmanaged(ctx, s.Record, err), errUnmanaged)
	case err != nil:
		return s, err
	case absent != nil && s.Operator.UID == "":
		return s, cmp.Or(c.requireSpec(ctx, s), error(absent))
	}
	begun := s
	s, err = c.read.WithCluster(ctx, s)
	// Where live reads have just found no trace of a network, they need not be made again.
	if isNew := err == nil && s.Record.Spec == nil && s.Record.Backup == nil; !isNew {
		err = cmp.Or(c.requireSpec(ctx, begun), err)
	}
	if err == nil {
		s.Record, err = c.mendRecord(ctx, s.Record, s.Operator.UID)
	}
	return s, err
}

// restore brings back a Network.operator that was deleted. A blank one would
// turn off all that the administrator had turned on.
func (c *Committer) restore(ctx context.Context, s decide.Snapshot) (operv1.Network, error) {
	spec := s.LostSpec()
	if spec == nil {
		return s.Operator, nil
	}
	restored, err := c.writeSource(ctx, &s.Operator, spec)
	if err != nil {
		return s.Operator, control.Transient(noOperatorConfig, fmt.Errorf("restoring Network.operator/cluster, which was deleted: %w", err))
	}
	c.announce(ctx, restored.UID, "OperatorConfigRestored", "Network.operator/cluster was deleted, and has been restored from the spec last applied, in ConfigMap "+
		names.OperatorNamespace+"/"+names.Record+". To change the network, edit the object")
	return restored, nil
}

// requireSpec accepts a blank Network.operator without a record in a new cluster only.
func (c *Committer) requireSpec(ctx context.Context, s decide.Snapshot) error {
	if s.Record.Spec != nil || !decide.IsBlank(&s.Operator) {
		return nil
	}
	installed, err := snapshot.WasInstalled(ctx, c.env.Guest.Live)
	if !installed {
		return err
	}
	return control.Fault(noOperatorConfig, errors.New("the spec of this running network is lost: Network.operator/cluster is missing or blank, and so is ConfigMap "+
		names.OperatorNamespace+"/"+names.Record+". The network is left as it runs. Restore either from a backup; or write Network.operator/cluster "+
		"with every setting that the cluster needs, and state spec.disableMultiNetwork to show that it is complete"))
}

// writeSource uses no apply: the next one would drop spec.migration, which a pass never sends.
func (c *Committer) writeSource(ctx context.Context, blank *operv1.Network, spec *operv1.NetworkSpec) (restored operv1.Network, err error) {
	source := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: marks.Singleton}, Spec: *spec}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(source)
	if err != nil {
		return restored, err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(operv1.GroupVersion.WithKind("Network"))
	delete(content, "status")
	if m := source.Spec.Migration; m != nil && m.Features != nil {
		// The Go type leaves out a false flag, and the CRD would turn it on.
		flags := map[string]any{"egressIP": m.Features.EgressIP, "egressFirewall": m.Features.EgressFirewall, "multicast": m.Features.Multicast}
		if err := unstructured.SetNestedMap(content, flags, "spec", "migration", "features"); err != nil {
			return restored, err
		}
	}
	if blank.UID == "" {
		err = c.env.Guest.Create(ctx, object, client.FieldOwner(names.Operator))
	} else {
		object.SetResourceVersion(blank.ResourceVersion)
		var patch []byte
		if patch, err = json.Marshal(content); err == nil {
			err = c.env.Guest.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(names.Operator))
		}
	}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &restored)
	}
	return restored, err
}

// mendRecord writes back a record that was lost or edited, and keeps its notes on Network.operator current.
func (c *Committer) mendRecord(ctx context.Context, r decide.Record, operator types.UID) (_ decide.Record, err error) {
	if r.Spec == nil || r.Notes.Source != "" || c.disown(ctx) {
		r.Notes.Source = operator
	}
	if r.Notes.Unmanaged = false; r.Spec == nil {
		return r, nil
	}
	if r, err = c.writeRecord(ctx, r); err == nil && r.Recovery != "" {
		c.announce(ctx, operator, "AppliedRecordRestored", fmt.Sprintf("ConfigMap %s/%s was deleted or edited, and has been rebuilt from %s",
			names.OperatorNamespace, names.Record, r.Recovery))
	}
	return r, err
}

// noteUnmanaged keeps a deletion of Network.operator from putting the operator back in charge.
func (c *Committer) noteUnmanaged(ctx context.Context, r decide.Record, readErr error) error {
	if _, damaged := errors.AsType[*status.Error](readErr); damaged {
		return nil
	}
	if r.Spec == nil {
		return readErr
	}
	r.Notes.Unmanaged = true
	_, err := c.writeRecord(ctx, r)
	return err
}

// writeRecord stores a record, where that makes a difference, and returns it as it is stored.
func (c *Committer) writeRecord(ctx context.Context, r decide.Record) (_ decide.Record, err error) {
	data := r.Data()
	if r.Stored, err = store(ctx, c.env.Guest, names.OperatorNamespace, names.Record, r.Stored, data); err != nil {
		return r, control.Transient(applyFailed, err)
	}
	// The network comes first, even in a cluster that lacks the backup's namespace.
	if r.Backup, err = store(ctx, c.env.Guest, marks.ManagedConfigNamespace, names.RecordBackup, r.Backup, data); apierrors.IsNotFound(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return r, nil
	}
	return r, control.Transient(applyFailed, err)
}

// store returns the ConfigMap as it is afterwards. live is nil if there is none.
func store(ctx context.Context, writer client.Writer, namespace, name string, live *corev1.ConfigMap, data map[string]string) (*corev1.ConfigMap, error) {
	wanted := core.ConfigMap(name, namespace).WithData(data)
	if live != nil {
		if live.Data[decide.RecordKey] == data[decide.RecordKey] && live.Data[decide.NotesKey] == data[decide.NotesKey] {
			return live, nil
		}
		wanted.WithResourceVersion(live.ResourceVersion)
	}
	if err := writer.Apply(ctx, wanted, client.FieldOwner(manager), client.ForceOwnership); err != nil {
		return live, fmt.Errorf("writing ConfigMap %s/%s: %w", namespace, name, err)
	}
	written := &corev1.ConfigMap{Data: data}
	written.ResourceVersion = *wanted.ResourceVersion
	return written, nil
}
