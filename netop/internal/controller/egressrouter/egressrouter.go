// Package egressrouter runs a router pod, and defines its network, for each EgressRouter.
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
		return func(ctx context.Context) (time.Duration, error) {
			if err != nil {
				return 0, err
			}
			return sync(ctx, env, applier)
		}
	}}
}

// sync deletes nothing: the garbage collector removes what a deleted router owned.
func sync(ctx context.Context, env *control.Env, applier *apply.Applier) (time.Duration, error) {
	var routers netopv1.EgressRouterList
	if err := env.Guest.List(ctx, &routers); err != nil || len(routers.Items) == 0 {
		return 0, kube.IgnoreMissing(err)
	}
	slices.SortFunc(routers.Items, func(a, b netopv1.EgressRouter) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var (
		out  render.Builder
		errs []error
	)
	oldest := map[string]string{} // by namespace
	for _, router := range routers.Items {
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
		_, err = applier.Apply(ctx, objects)
	}
	return recheck, errors.Join(append(errs, err)...)
}
