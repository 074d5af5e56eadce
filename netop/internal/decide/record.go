package decide

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// The keys of the record's ConfigMaps.
const (
	RecordKey = "applied"
	NotesKey  = "notes"
)

// Record is the spec that was last applied, against which a change is judged.
// It is stored twice, in different namespaces.
type Record struct {
	// Spec is nil before the first install.
	Spec    *operv1.NetworkSpec
	encoded string
	Notes   Notes

	// Either is nil if it does not exist.
	Stored, Backup *corev1.ConfigMap
	// Absent is true if the pass did not find the record itself: at the first install, or after a loss.
	Absent bool
	// Recovery says where Spec came from, if not from the record itself.
	Recovery string
}

// Notes are what upstream's format has no room for. They are data, not
// annotations, so that they outlast a tool that drops metadata.
type Notes struct {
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
	// CloudConfig is set while the operands rely on kube-cloud-config, to the name of the ConfigMap that that is made from, if any.
	CloudConfig *string `json:"cloudConfig,omitempty"`
	// OffloadConfig is set while some nodes have their mode, or its resource, from hardware-offload-config.
	OffloadConfig bool `json:"offloadConfig,omitempty"`
}

// RecordFrom takes the backup in place of a record that was deleted or edited.
func RecordFrom(stored, backup *corev1.ConfigMap) (Record, error) {
	r, err := decodeRecord(stored)
	if err != nil {
		return Record{}, fmt.Errorf("key %q of ConfigMap %s/%s is not the JSON of a spec (%w), so no change can be checked for safety. "+
			"Delete the ConfigMap to have it rebuilt", RecordKey, names.OperatorNamespace, names.Record, err)
	}
	// A record without a sum is another operator's, and so newer than the backup.
	if stored == nil || r.Notes.Sum != "" && r.Notes.Sum != r.sum() {
		if spare, err := decodeRecord(backup); err == nil && spare.Notes.Sum == spare.sum() {
			r, r.Recovery = spare, "ConfigMap "+backup.Namespace+"/"+backup.Name
		}
	}
	r.Stored, r.Backup, r.Absent = stored, backup, stored == nil
	return r, nil
}

func decodeRecord(stored *corev1.ConfigMap) (Record, error) {
	if stored == nil {
		return Record{}, nil
	}
	r := Record{encoded: stored.Data[RecordKey]}
	if err := json.Unmarshal([]byte(r.encoded), &r.Spec); err != nil {
		return Record{}, err
	}
	if r.Spec == nil || len(r.Spec.ServiceNetwork) == 0 {
		return Record{}, errors.New("it has no serviceNetwork")
	}
	if json.Unmarshal([]byte(stored.Data[NotesKey]), &r.Notes) != nil {
		r.Notes = Notes{} // as from an operator that writes none
	}
	return r, nil
}

func (r Record) sum() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.encoded))) }

func (r Record) with(spec *operv1.NetworkSpec) (Record, error) {
	encoded, err := json.Marshal(spec)
	r.Spec, r.encoded = spec, string(encoded)
	return r, err
}

// Data is that of the record's ConfigMaps.
func (r Record) Data() map[string]string {
	r.Notes.Sum = r.sum()
	noted, _ := json.Marshal(r.Notes) // API types always marshal
	return map[string]string{RecordKey: r.encoded, NotesKey: string(noted)}
}

// ChangesPlugin tells whether a running cluster would get another plugin with spec.
func (r Record) ChangesPlugin(spec *operv1.NetworkSpec) bool {
	return r.Spec != nil && r.Spec.DefaultNetwork.Type != spec.DefaultNetwork.Type
}

// nextRecord notes the facts whose objects might be gone in a later pass.
func (s Snapshot) nextRecord(accepted *operv1.NetworkSpec, in *render.Input) (Record, error) {
	noted := &s.Record.Notes
	noted.Diagnostics, noted.DefaultMasquerade = in.Cluster.Diagnostics, in.Live.DefaultMasquerade
	noted.Platform, noted.Proxied = in.Cluster.Platform.Type, in.Cluster.Proxy.HTTPProxy != "" || in.Cluster.Proxy.HTTPSProxy != ""
	noted.KubeProxyForDPUs = ptr.Deref(in.Spec.DeployKubeProxy, false) && !ptr.Deref(accepted.DeployKubeProxy, false)
	return s.Record.with(&in.Spec)
}

// IsBlank is true of an object that no pass has filled in, and that is no copy
// of one: every pass sets this field, and neither an installer nor the CRD does.
func IsBlank(operator *operv1.Network) bool { return operator.Spec.DisableMultiNetwork == nil }

// outlived tells whether the object that the record came from is gone, with at most a blank one in its place.
func (r Record) outlived(operator *operv1.Network) bool {
	switch {
	case r.Spec == nil || !IsBlank(operator):
		return false
	case operator.UID == "":
		return true
	case r.Notes.Source != "":
		return r.Notes.Source != operator.UID
	}
	return r.Stored != nil && operator.CreationTimestamp.After(r.Stored.CreationTimestamp.Time)
}

// LostSpec is nil unless Network.operator was deleted. It is then the spec that the record came from, without what a render adds.
func (s Snapshot) LostSpec() *operv1.NetworkSpec {
	if !s.Record.outlived(&s.Operator) {
		return nil
	}
	spec := s.Record.Spec.DeepCopy()
	spec.ManagementState = cmp.Or(spec.ManagementState, operv1.Managed)
	if s.Record.Notes.Unmanaged {
		spec.ManagementState = operv1.Unmanaged
	}
	if s.Record.Notes.KubeProxyForDPUs {
		spec.DeployKubeProxy, spec.KubeProxyConfig = new(false), nil
	}
	if m := spec.Migration; m != nil && m.MTU != nil && m.MTU.Network != nil && m.MTU.Network.From != nil {
		s.setMTU(spec, *m.MTU.Network.From)
	}
	return spec
}

// setMTU leaves the spec of a third party's plugin as it is.
func (o Options) setMTU(spec *operv1.NetworkSpec, mtu uint32) {
	if rules := o.Running(spec).Rules; rules.MTU != nil {
		if rules.Default != nil {
			rules.Default(spec)
		}
		*rules.MTU.In(spec) = &mtu
	}
}
