package nspolicy

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"
)

// Provider is a back end that enforces policies. Any error is retried with backoff.
//
// A policy is named nsnp-NAME, selects all pods of its namespace and has every default filled
// in. It carries its source's labels and annotations, and a controller reference to that source.
// Calls for different policies come concurrently.
type Provider interface {
	// Exists is also asked about the isolation policy of every namespace that is not isolated,
	// so it should be cheap. It may go by metadata only.
	Exists(ctx context.Context, policy *networkingv1.NetworkPolicy) (bool, error)
	// Create is called for a policy that does not exist.
	Create(ctx context.Context, policy *networkingv1.NetworkPolicy) error
	// NeedsUpdate is called for a policy that exists.
	NeedsUpdate(ctx context.Context, policy *networkingv1.NetworkPolicy) (bool, error)
	// Update is called for a policy that needs it.
	Update(ctx context.Context, policy *networkingv1.NetworkPolicy) error
	// Delete gets a policy without a spec, and must succeed for one that does not exist.
	Delete(ctx context.Context, policy *networkingv1.NetworkPolicy) error
}

// ensure calls confirm before it writes.
func ensure(ctx context.Context, provider Provider, policy *networkingv1.NetworkPolicy, confirm func() error) error {
	exists, err := provider.Exists(ctx, policy)
	if err != nil {
		return err
	}
	write := provider.Create
	if exists {
		if needed, err := provider.NeedsUpdate(ctx, policy); !needed || err != nil {
			return err
		}
		write = provider.Update
	}
	if err := confirm(); err != nil {
		return err
	}
	return write(ctx, policy)
}
