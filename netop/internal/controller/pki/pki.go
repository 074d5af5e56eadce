// Package pki keeps a CA, its bundle and one certificate for each OperatorPKI,
// in the form that upstream stores them, so that either adopts the other's.
package pki

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/certs"
	"example.com/netop/internal/pkiapi"
	"example.com/netop/status"
)

const recheck = 5 * time.Minute

// Controller returns the controller "pki".
func Controller() control.Controller {
	return control.Controller{Name: "pki", Source: status.SourcePKI, Reason: "PKIError", New: func(env *control.Env) control.Sync {
		pairs := &keyPairs{}
		return func(ctx context.Context) (time.Duration, error) { return syncAll(ctx, env, pairs) }
	}}
}

func syncAll(ctx context.Context, env *control.Env, pairs *keyPairs) (time.Duration, error) {
	pairs.startRun()
	var requests pkiapi.OperatorPKIList
	if err := env.Guest.List(ctx, &requests); err != nil || len(requests.Items) == 0 {
		return 0, kube.IgnoreMissing(err)
	}
	lifetime, err := certs.Lifetime(ctx, env, leafLifetime, shortLeafLifetime)
	if err != nil {
		return 0, err
	}

	var errs []error
	note := func(request *pkiapi.OperatorPKI, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("OperatorPKI %s: %w", client.ObjectKeyFromObject(request), err))
		}
	}
	var plans []*plan
	reader := newReader(env.Guest)
	for _, request := range requests.Items {
		if request.DeletionTimestamp != nil {
			continue
		}
		stored, err := reader.read(ctx, &request)
		if err == nil {
			var p *plan
			if p, err = newPlan(&request, stored, pairs, env.Clock.Now(), lifetime); err == nil {
				plans = append(plans, p)
			}
		}
		note(&request, err)
	}
	if err := generateKeys(ctx, env, plans); err != nil {
		return 0, err
	}
	for _, p := range plans {
		note(p.request, p.carryOut(ctx, env))
	}
	return recheck, errors.Join(errs...)
}
