// Package history is the format in which the operator keeps the specs that it last applied, and the differences
// between two of them. It is pure, and needs no cluster.
package history

import (
	"encoding/json"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The log is in this key of this ConfigMap. For a hosted cluster, that is in the guest.
const (
	Namespace = "openshift-network-operator"
	Name      = "applied-history"
	Key       = "v1"
)

const (
	maxRevisions = 10
	maxBytes     = 256 << 10
)

// Log is the specs that were last applied.
type Log struct {
	// HostMTU is machine.to of the last MTU migration that was finished, or zero. It outlasts that revision.
	HostMTU uint32 `json:"hostMTU,omitempty"`
	// Revisions are at most ten, the oldest first.
	Revisions []Revision `json:"revisions"`
}

// Revision is one applied spec.
type Revision struct {
	// Number counts from one, and is never used again.
	Number int         `json:"number"`
	Time   metav1.Time `json:"time"`
	// Manager is the field manager that made the change. It is empty if the API server keeps no trace of one, as of a removal.
	Manager string `json:"manager,omitempty"`
	// Spec is that of Network.operator with its defaults, as [Mask] leaves it. It is nil if there was no room for it.
	Spec *operv1.NetworkSpec `json:"spec,omitempty"`
}

// Decode reads the ConfigMap's data. No data is an empty log.
func Decode(data map[string]string) (Log, error) {
	var l Log
	if text := data[Key]; text != "" {
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			return Log{}, fmt.Errorf("key %s of ConfigMap %s/%s: %w", Key, Namespace, Name, err)
		}
	}
	return l, nil
}

// Encode returns the ConfigMap's data.
func (l Log) Encode() map[string]string {
	text, _ := json.Marshal(l) // API types always marshal
	return map[string]string{Key: string(text)}
}

// Latest is zero for an empty log.
func (l Log) Latest() Revision {
	if len(l.Revisions) == 0 {
		return Revision{}
	}
	return l.Revisions[len(l.Revisions)-1]
}

// With returns the log with one more revision, which it numbers and masks. To stay
// within 256 KiB it drops a spec that is larger by itself, and then the oldest ones.
func (l Log) With(added Revision) Log {
	latest := l.Latest()
	if target := machineTarget(latest.Spec); target != 0 && machineTarget(added.Spec) == 0 {
		l.HostMTU = target
	}
	added.Number, added.Spec = latest.Number+1, Mask(added.Spec)
	if (Log{Revisions: []Revision{added}}).tooLarge() {
		added.Spec = nil
	}
	l.Revisions = slices.Concat(l.Revisions[max(0, len(l.Revisions)+1-maxRevisions):], []Revision{added})
	for n := 0; n < len(l.Revisions) && l.tooLarge(); n++ {
		l.Revisions[n].Spec = nil
	}
	return l
}

func (l Log) tooLarge() bool { return len(l.Encode()[Key]) > maxBytes }

func machineTarget(spec *operv1.NetworkSpec) uint32 {
	if spec == nil || spec.Migration == nil || spec.Migration.MTU == nil || spec.Migration.MTU.Machine == nil || spec.Migration.MTU.Machine.To == nil {
		return 0
	}
	return *spec.Migration.MTU.Machine.To
}
