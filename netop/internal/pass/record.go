package pass

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

const (
	recordName = names.Record
	recordKey  = "applied"
	notesKey   = "notes"
)

// record is the spec that was last applied, against which a change is judged.
// It is stored twice, in different namespaces.
type record struct {
	// spec is nil before the first install. encoded is its JSON.
	spec    *operv1.NetworkSpec
	encoded string
	notes   notes

	// Either is nil if it does not exist.
	stored, backup *corev1.ConfigMap
	// absent is true if the pass did not find the record itself: at the first install, or after a loss.
	absent bool
	// recovery says where spec came from, if not from the record itself.
	recovery string
}

// notes are what upstream's format has no room for. They are data, not
// annotations, so that they outlast a tool that drops metadata.
type notes struct {
	// Sum shows whether the spec beside the notes has been edited.
	Sum string `json:"sum"`
	// Source is the Network.operator that the spec came from. It is set once that owns nothing.
	Source    types.UID `json:"source,omitempty"`
	Unmanaged bool      `json:"unmanaged,omitempty"`
	// KubeProxyForDPUs is set if the spec deploys kube-proxy although its source does not.
	KubeProxyForDPUs bool `json:"kubeProxyForDPUs,omitempty"`

	// The rest is what the last render took from other objects.
	DefaultMasquerade *string                     `json:"defaultMasquerade,omitempty"`
	Diagnostics       configv1.NetworkDiagnostics `json:"diagnostics,omitzero"`
	Platform          configv1.PlatformType       `json:"platform,omitempty"`
	Proxied           bool                        `json:"proxied,omitempty"`
}

func recordRef() apply.Ref {
	return apply.Ref{Resource: "configmaps", Namespace: names.OperatorNamespace, Name: recordName}
}

// backupRef is in the inventory, so that an operator which would let the backup go stale prunes it.
func backupRef() apply.Ref {
	return apply.Ref{Resource: "configmaps", Namespace: names.ManagedConfigNamespace, Name: names.RecordBackup}
}

func readRecord(ctx context.Context, cluster control.Cluster) (record, error) {
	// A record wrongly taken for absent would switch the safety check off.
	stored, storedErr := kube.Confirm[corev1.ConfigMap](ctx, cluster.Client, cluster.Live, names.OperatorNamespace, recordName)
	backup, backupErr := kube.Confirm[corev1.ConfigMap](ctx, cluster.Client, cluster.Live, names.ManagedConfigNamespace, names.RecordBackup)
	if err := errors.Join(storedErr, backupErr); err != nil {
		return record{}, err
	}
	r, err := decodeRecord(stored)
	if err != nil {
		return record{}, control.Fault("InternalError", fmt.Errorf("key %q of ConfigMap %s/%s is not the JSON of a spec (%w), so no change can be checked for safety. "+
			"Delete the ConfigMap to have it rebuilt", recordKey, names.OperatorNamespace, recordName, err))
	}
	// A record without a sum is another operator's, and so newer than the backup.
	if stored == nil || r.notes.Sum != "" && !r.intact() {
		if spare, err := decodeRecord(backup); err == nil && spare.intact() {
			r, r.recovery = spare, "ConfigMap "+kube.Key(backup.Namespace, backup.Name)
		}
	}
	r.stored, r.backup, r.absent = stored, backup, stored == nil
	return r, nil
}

func decodeRecord(stored *corev1.ConfigMap) (record, error) {
	if stored == nil {
		return record{}, nil
	}
	r := record{encoded: stored.Data[recordKey]}
	if err := json.Unmarshal([]byte(r.encoded), &r.spec); err != nil {
		return record{}, err
	}
	if r.spec == nil || len(r.spec.ServiceNetwork) == 0 {
		return record{}, errors.New("it has no serviceNetwork")
	}
	if json.Unmarshal([]byte(stored.Data[notesKey]), &r.notes) != nil {
		r.notes = notes{} // as from an operator that writes none
	}
	return r, nil
}

func sumOf(encoded string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(encoded))) }

func (r *record) intact() bool { return r.notes.Sum == sumOf(r.encoded) }

func (r *record) sameType(spec *operv1.NetworkSpec) bool {
	return r.spec != nil && r.spec.DefaultNetwork.Type == spec.DefaultNetwork.Type
}

// data is that of a ConfigMap with a spec and the present notes.
func (r *record) data(encoded []byte) map[string]string {
	current := r.notes
	current.Sum = sumOf(string(encoded))
	noted, _ := json.Marshal(current) // API types always marshal
	return map[string]string{recordKey: string(encoded), notesKey: string(noted)}
}

func (r *record) size(encoded []byte) (bytes int) {
	for key, value := range r.data(encoded) {
		bytes += len(key) + len(value)
	}
	return bytes
}

// write stores a spec with the present notes, where that makes a difference.
func (r *record) write(ctx context.Context, c client.Client, encoded []byte) (err error) {
	data := r.data(encoded)
	if r.stored, err = store(ctx, c, names.OperatorNamespace, recordName, r.stored, data); err != nil {
		return err
	}
	// The network comes first, even in a cluster that lacks the backup's namespace.
	if r.backup, err = store(ctx, c, names.ManagedConfigNamespace, names.RecordBackup, r.backup, data); apierrors.IsNotFound(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

// store returns the ConfigMap as it is afterwards. live is nil if there is none.
func store(ctx context.Context, c client.Client, namespace, name string, live *corev1.ConfigMap, data map[string]string) (*corev1.ConfigMap, error) {
	wanted := core.ConfigMap(name, namespace).WithData(data)
	if live != nil {
		if live.Data[recordKey] == data[recordKey] && live.Data[notesKey] == data[notesKey] {
			return live, nil
		}
		wanted.WithResourceVersion(live.ResourceVersion)
	}
	if err := c.Apply(ctx, wanted, client.FieldOwner(manager), client.ForceOwnership); err != nil {
		return live, fmt.Errorf("writing ConfigMap %s/%s: %w", namespace, name, err)
	}
	written := &corev1.ConfigMap{Data: data}
	written.ResourceVersion = *wanted.ResourceVersion
	return written, nil
}

// mendRecord writes back a record that was lost or edited, and keeps its notes
// on Network.operator current. It comes before the spec is judged, which may end the pass.
func (p *pass) mendRecord(ctx context.Context) error {
	r := &p.record
	if r.spec == nil {
		r.notes.Source = p.operator.UID
		return nil
	}
	if r.notes.Source != "" || p.disown(ctx) {
		r.notes.Source = p.operator.UID
	}
	r.notes.Unmanaged = false
	if err := r.write(ctx, p.env.Guest, []byte(r.encoded)); err != nil {
		return control.Transient(applyFailed, err)
	}
	if r.recovery != "" {
		p.announce(ctx, "AppliedRecordRestored", fmt.Sprintf("ConfigMap %s/%s was deleted or edited, and has been rebuilt from %s",
			names.OperatorNamespace, recordName, r.recovery))
	}
	return nil
}

// noteUnmanaged keeps a deletion of Network.operator from putting the operator back in charge.
func (p *pass) noteUnmanaged(ctx context.Context) error {
	r, err := readRecord(ctx, p.env.Guest)
	if _, damaged := errors.AsType[*status.Error](err); damaged {
		return nil
	}
	if r.spec == nil {
		return err
	}
	r.notes.Unmanaged = true
	return control.Transient(applyFailed, r.write(ctx, p.env.Guest, []byte(r.encoded)))
}
