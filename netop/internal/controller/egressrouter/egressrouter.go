package egressrouter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	netopv1 "github.com/openshift/api/networkoperator/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/render"
	"example.com/netop/status"
)

const recheck = 5 * time.Minute

// Controller returns the controller "egress-router".
func Controller() control.Controller {
	return control.Controller{Name: "egress-router", Source: status.SourceEgressRouter, Reason: "EgressRouterError", New: func(env *control.Env) control.Sync {
		applier, err := apply.New(env.Guest.Client, apply.Options{
			FieldManager: names.FieldManager("egress_router"),
			Set:          "egress-router",
			Fingerprints: client.ObjectKey{Namespace: names.OperatorNamespace, Name: "egress-router-fingerprints"},
			Live:         env.Guest.Live,
			Clock:        env.Clock,
		})
		c := &controller{env: env, applier: applier}
		return func(ctx context.Context) (time.Duration, error) {
			if err != nil {
				return 0, err
			}
			return c.sync(ctx)
		}
	}}
}

type controller struct {
	env     *control.Env
	applier *apply.Applier
	applied []apply.Ref // in the last run
}

// sync deletes nothing: the garbage collector removes what a deleted router owned.
func (c *controller) sync(ctx context.Context) (time.Duration, error) {
	env := c.env
	var routers netopv1.EgressRouterList
	if err := env.Guest.List(ctx, &routers); kube.IgnoreMissing(err) != nil {
		return 0, err
	} else if len(routers.Items) == 0 {
		return 0, c.forgetAllBut(ctx, nil)
	}
	slices.SortStableFunc(routers.Items, func(a, b netopv1.EgressRouter) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var out render.Builder
	most := env.Limits().EgressRouters
	errs := []error{limit.Check(len(routers.Items), most, "EgressRouters")}
	oldest := map[string]string{} // by namespace
	for _, router := range routers.Items[:min(len(routers.Items), most)] {
		if router.DeletionTimestamp != nil {
			continue
		}
		var err error
		if name, taken := oldest[router.Namespace]; taken {
			err = fmt.Errorf("a namespace can have one router, and %s is older; move this one to another namespace", name)
		} else {
			oldest[router.Namespace] = router.Name
			err = addObjects(&out, &router, env.Release)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("EgressRouter %s: %w", client.ObjectKeyFromObject(&router), err))
		}
	}
	objects, err := out.Objects()
	if err == nil {
		err = env.PatchObjects(ctx, env, objects...)
	}
	if err == nil && len(objects) > 0 {
		var changes []apply.Change
		changes, err = c.applier.Apply(ctx, objects)
		errs = append(errs, c.forgetAllBut(ctx, changes))
	}
	return recheck, errors.Join(append(errs, err)...)
}

// forgetAllBut frees what the applier remembers of routers that have gone.
func (c *controller) forgetAllBut(ctx context.Context, changes []apply.Change) error {
	previous := c.applied
	c.applied = nil
	for _, change := range changes {
		c.applied = append(c.applied, change.Ref)
	}
	_, err := c.applier.Prune(ctx, previous, c.applied, apply.PruneOptions{Decide: func(context.Context, apply.Ref) (apply.Action, string, error) {
		return apply.Forgotten, "it goes with its router", nil
	}})
	return err
}
