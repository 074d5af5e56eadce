package pki

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/certs"
	"example.com/netop/internal/names"
	"example.com/netop/internal/pkiapi"
	"example.com/netop/status"
)

const recheck = 5 * time.Minute

// Controller returns the controller "pki".
func Controller() control.Controller {
	return control.Controller{Name: "pki", Source: status.SourcePKI, Reason: "PKIError", New: func(env *control.Env) control.Sync {
		return (&controller{env: env, keys: newKeyMaker(env)}).sync
	}}
}

type controller struct {
	env   *control.Env
	pairs keyPairs
	keys  *keyMaker
}

// sync finishes one OperatorPKI before it begins the next, so a run that is cut short has made progress.
// Only the operands' own, which an install waits for, get their keys side by side.
func (c *controller) sync(ctx context.Context) (time.Duration, error) {
	c.pairs.startRun()
	requests, err := listRequests(ctx, c.env)
	if len(requests) == 0 {
		return 0, kube.IgnoreMissing(err)
	}
	errs := make([]error, 1+len(requests))
	errs[0] = err
	lifetime, err := certs.Lifetime(ctx, c.env, leafLifetime, shortLeafLifetime)
	if err != nil {
		return 0, err
	}
	c.keys.startRun()
	reader := &reader{cluster: c.env.Guest}
	var issuing sync.WaitGroup
	defer issuing.Wait() // after a panic too
	for n, request := range requests {
		key := client.ObjectKeyFromObject(&request)
		isOperands := slices.Contains(operandRequests(), key)
		if !isOperands {
			issuing.Wait() // theirs come first, also for the limit on keys
		}
		finish := func(err error) {
			if err != nil {
				errs[1+n] = fmt.Errorf("OperatorPKI %s: %w", key, err)
			}
		}
		switch p, err := c.planFor(ctx, reader, &request, lifetime); {
		case err != nil:
			finish(err)
		case isOperands && p.ca.Leaf == nil:
			p.stored = stored{ca: p.stored.ca.DeepCopy(), leaf: p.stored.leaf.DeepCopy(), bundle: p.stored.bundle.DeepCopy()} // the reader goes on with its own
			issuing.Go(func() { finish(guard.Call(ctx, func() error { return c.serve(ctx, p) })) })
		default:
			finish(c.serve(ctx, p))
		}
		if ctx.Err() != nil {
			break
		}
	}
	if issuing.Wait(); ctx.Err() != nil {
		return 0, ctx.Err()
	}
	return recheck, errors.Join(errs...)
}

func (c *controller) planFor(ctx context.Context, reader *reader, request *pkiapi.OperatorPKI, lifetime time.Duration) (*plan, error) {
	stored, err := reader.read(ctx, request)
	if err != nil {
		return nil, err
	}
	return newPlan(request, stored, &c.pairs, c.env.Clock.Now(), lifetime)
}

func (c *controller) serve(ctx context.Context, p *plan) error {
	if err := c.keys.supply(ctx, p); err != nil {
		return err
	}
	return p.carryOut(ctx, c.env, c.keys)
}

// operandRequests are those that the network cannot do without.
func operandRequests() []client.ObjectKey {
	return []client.ObjectKey{
		{Namespace: names.OVNNamespace, Name: "ovn"}, {Namespace: names.OVNNamespace, Name: "signer"},
		{Namespace: names.NodeIdentityNamespace, Name: names.NodeIdentity},
	}
}

// listRequests returns the operands' own, and then the oldest by namespace. Past a limit it returns an error as well as those to serve.
func listRequests(ctx context.Context, env *control.Env) ([]pkiapi.OperatorPKI, error) {
	var list pkiapi.OperatorPKIList
	err := env.Guest.List(ctx, &list)
	if limit.Exceeded(err) {
		for _, key := range operandRequests() {
			own, findErr := kube.Find[pkiapi.OperatorPKI](ctx, env.Guest, key.Namespace, key.Name)
			if err = errors.Join(err, findErr); own != nil {
				list.Items = append(list.Items, *own)
			}
		}
	}
	requests := slices.DeleteFunc(list.Items, func(r pkiapi.OperatorPKI) bool { return r.DeletionTimestamp != nil })
	rank := func(r *pkiapi.OperatorPKI) int {
		return -slices.Index(operandRequests(), client.ObjectKeyFromObject(r))
	}
	slices.SortStableFunc(requests, func(a, b pkiapi.OperatorPKI) int {
		return cmp.Or(cmp.Compare(rank(&a), rank(&b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	most := env.Limits().PKIs
	served := requests[:min(len(requests), most)]
	slices.SortStableFunc(served, func(a, b pkiapi.OperatorPKI) int {
		return cmp.Or(cmp.Compare(rank(&a), rank(&b)), cmp.Compare(a.Namespace, b.Namespace))
	})
	return served, cmp.Or(err, limit.Check(len(requests), most, "OperatorPKIs"))
}
