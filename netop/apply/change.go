package apply

import (
	"errors"
	"fmt"
	"time"

	"example.com/internal/kube"
	"example.com/internal/redact"
)

// Ref names an object in an inventory.
type Ref struct {
	// Cluster is empty for the applier's own.
	Cluster   string `json:"cluster,omitempty"`
	Group     string `json:"group,omitempty"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Action is what became of an object, or would.
type Action string

// The actions of Apply and Diff.
const (
	// Created: the object was new.
	Created Action = "created"
	// Updated: the wanted object had changed, or was not known to be applied.
	Updated Action = "updated"
	// Repaired: the wanted object was the same, but someone had edited or deleted it.
	Repaired Action = "repaired"
	// Recreated: it was deleted and made anew, as [Options.Recreate] allows.
	Recreated Action = "recreated"
	// Unchanged: there was nothing to do.
	Unchanged Action = "unchanged"
	// Held: a create-only or create-wait annotation left it alone.
	Held Action = "held"
	// Contested: another writer undoes each repair, so this one has to wait.
	Contested Action = "contested"
	// Failed: see [Change.Err]. Prune has it too.
	Failed Action = "failed"
)

// The actions of Prune.
const (
	// Deleted: the object was deleted.
	Deleted Action = "deleted"
	// Kept: it may not be deleted yet, and belongs in the next inventory.
	Kept Action = "kept"
	// Forgotten: it was gone already, is not this applier's, or is never to be deleted.
	Forgotten Action = "forgotten"
)

// Change is the outcome for one object.
type Change struct {
	Ref

	Kind   string `json:"kind,omitempty"`
	Action Action `json:"action"`
	// Reason says why an object was Kept or Forgotten.
	Reason string `json:"reason,omitempty"`
	// Fields is filled by Diff, for an object that exists.
	Fields []FieldChange `json:"fields,omitempty"`
	// Additions are what others have put in a workload's pod template.
	Additions []Addition `json:"additions,omitempty"`
	// Removed is what goes from a restored object although it may be another's: see [Options.BeforeRemoval].
	Removed []Addition `json:"removed,omitempty"`
	// Err names the object and the cause when Action is Failed, or Retry is set.
	Err error `json:"-"`
	// Retry is set while another writer fights over the object. An Apply after
	// that time repairs it, or finds that the last repair has held.
	Retry time.Duration `json:"-"`

	ignored bool
}

// Object names the object for people, such as "DaemonSet openshift-multus/multus".
func (c Change) Object() string {
	kind := c.Kind
	if kind == "" {
		kind = c.Resource
	}
	name := kind + " " + kube.Key(c.Namespace, c.Name)
	if c.Cluster != "" {
		name += " in cluster " + c.Cluster
	}
	return name
}

// String is the object and the action.
func (c Change) String() string { return c.Object() + " " + string(c.Action) }

func (c *Change) fail(err error, secrets ...string) {
	c.Action, c.Err = Failed, fmt.Errorf("%s: %w", c.Object(), redact.Error(err, secrets...))
}

func failures(changes []Change) error {
	var errs []error
	for _, change := range changes {
		if !change.ignored {
			errs = append(errs, change.Err)
		}
	}
	return errors.Join(errs...)
}
