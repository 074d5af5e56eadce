package allowlist

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

const (
	listName     = "cni-sysctl-allowlist"
	defaultsName = "default-" + listName
	copierName   = listName + "-ds"
	fileName     = "allowlist.conf"

	copyLimit = time.Minute
	// maxNamed bounds the nodes that a copier names, since each of its pods carries them all.
	maxNamed = 50
)

// Controller returns the controller "allowlist".
func Controller() control.Controller {
	return control.Controller{Name: "allowlist", New: func(env *control.Env) control.Sync { return (&controller{env: env}).sync }}
}

// controller forgets on purpose: copying again after each start reaches the nodes that joined since.
type controller struct {
	env      *control.Env
	copied   output.Digest // the list that the last copier was made for
	deadline time.Time     // zero when no copier runs
	// Multus gives each new node the defaults, so nodes are followed only once the list has differed from those.
	edited  bool
	visited sets.Set[types.UID]
}

func (c *controller) sync(ctx context.Context) (time.Duration, error) {
	list, err := c.ensureList(ctx)
	if err != nil {
		return 0, err
	}
	left, err := c.awaitCopier(ctx)
	if err != nil || list == nil {
		return left, err
	}
	var arrived []string
	var up sets.Set[types.UID]
	if c.edited {
		if arrived, up, err = c.arrivals(ctx); err != nil {
			return 0, err
		}
	}
	if output.DigestAt(list, fileName) != c.copied || len(arrived) > maxNamed && left == 0 {
		arrived = nil // it goes to all
	} else if len(arrived) == 0 || left > 0 {
		return left, nil
	}
	if err := c.startCopier(ctx, arrived); err != nil {
		return 0, err
	}
	c.copied, c.visited, c.deadline = output.DigestAt(list, fileName), up, c.env.Clock.Now().Add(copyLimit)
	return c.awaitCopier(ctx)
}

// ensureList returns nil while Multus is not installed.
func (c *controller) ensureList(ctx context.Context) (*corev1.ConfigMap, error) {
	list, err := kube.Find[corev1.ConfigMap](ctx, c.env.Guest, names.MultusNamespace, listName)
	if err != nil {
		return nil, err
	}
	defaults, err := kube.Find[corev1.ConfigMap](ctx, c.env.Guest, names.MultusNamespace, defaultsName)
	if defaults == nil {
		return list, err
	}
	if list != nil {
		c.edited = c.edited || list.Data[fileName] != defaults.Data[fileName]
		return list, nil
	}
	list = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.MultusNamespace, Name: listName}}
	return list, output.SaveOwn(ctx, c.env, list, func() {
		list.Annotations = labels.Merge(list.Annotations, build.Description("The sysctls that pods may set on their interfaces. Edit it freely; delete it to restore the defaults."))
		list.Annotations[marks.VersionAnnotation] = c.env.Release.Version
		list.Data = map[string]string{fileName: defaults.Data[fileName]}
	})
}

// startCopier replaces any leftover, whose pods have copied an older list.
func (c *controller) startCopier(ctx context.Context, only []string) error {
	set := copier(c.env.Release.Images.Multus)
	if c.edited {
		aim(set.Spec.Template.Spec, only)
	}
	patched, err := output.Patched(ctx, c.env, set)
	if err != nil {
		return err
	}
	leftover, err := c.findCopier(ctx)
	if leftover != nil {
		err = client.IgnoreNotFound(c.env.Guest.Delete(ctx, leftover))
	}
	if err != nil {
		return fmt.Errorf("replacing DaemonSet %s: %w", copierName, err)
	}
	return output.Apply(ctx, c.env.Guest, names.Operator, patched[0])
}

func (c *controller) findCopier(ctx context.Context) (*appsv1.DaemonSet, error) {
	return kube.Find[appsv1.DaemonSet](ctx, c.env.Guest, names.MultusNamespace, copierName)
}

func (c *controller) awaitCopier(ctx context.Context) (time.Duration, error) {
	if c.deadline.IsZero() {
		return 0, nil
	}
	running, err := c.findCopier(ctx)
	if err != nil {
		return 0, err
	}
	if running != nil {
		ready, nodes := running.Status.NumberReady, running.Status.DesiredNumberScheduled
		switch left := c.deadline.Sub(c.env.Clock.Now()); {
		case nodes > 0 && ready >= nodes:
			logr.FromContextOrDiscard(ctx).Info("copied the sysctl allowlist", "nodes", nodes)
		case left > 0:
			return left, nil
		default:
			logr.FromContextOrDiscard(ctx).Info("the sysctl allowlist did not reach every node in time", "reached", ready, "nodes", nodes)
		}
		if err := c.env.Guest.Delete(ctx, running); client.IgnoreNotFound(err) != nil {
			return 0, fmt.Errorf("deleting DaemonSet %s: %w", copierName, err)
		}
	}
	c.deadline = time.Time{}
	return 0, nil
}
