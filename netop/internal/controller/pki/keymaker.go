package pki

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/limit"
	"example.com/netop/internal/control"
)

// keyMaker generates keys, which is all that takes time here. One that could not be saved is kept for the next try.
type keyMaker struct {
	env    *control.Env
	bucket *rate.Limiter

	mu sync.Mutex // plans are supplied concurrently, but not while a run starts
	// last and unsaved are of the previous and the present run, by Secret.
	last, unsaved map[client.ObjectKey]*privateKey
}

func newKeyMaker(env *control.Env) *keyMaker {
	return &keyMaker{env: env, bucket: env.Limits().Keys.Limiter()}
}

func (k *keyMaker) startRun() { k.last, k.unsaved = k.unsaved, map[client.ObjectKey]*privateKey{} }

func (k *keyMaker) saved(secret *corev1.Secret) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.unsaved, client.ObjectKeyFromObject(secret))
}

func (k *keyMaker) keep(secret client.ObjectKey, key *privateKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unsaved[secret] = key
}

// supply gives a key to each of the plan's pairs that is still to be issued.
func (k *keyMaker) supply(ctx context.Context, p *plan) error {
	missing := map[client.ObjectKey]*tls.Certificate{}
	for secret, pair := range map[*corev1.Secret]*tls.Certificate{p.stored.ca: &p.ca, p.stored.leaf: &p.leaf} {
		switch name := client.ObjectKeyFromObject(secret); {
		case pair.Leaf != nil:
		case k.last[name] != nil:
			pair.PrivateKey = k.last[name]
			k.keep(name, k.last[name])
		default:
			missing[name] = pair
		}
	}
	if len(missing) == 0 {
		return nil
	}
	kinds, err := wantedKinds(ctx, k.env)
	if err != nil {
		return err
	}
	if allowed := k.env.Limits().Keys; !k.bucket.AllowN(k.env.Clock.Now(), len(missing)) {
		return &limit.Error{What: fmt.Sprintf("new keys in a row, and then one every %s,", allowed.Interval()), Limit: allowed.Burst}
	}
	var group errgroup.Group
	for _, pair := range missing {
		kind := kinds.leaf
		if pair == &p.ca {
			kind = kinds.ca
		}
		group.Go(func() (err error) {
			pair.PrivateKey, err = generate(kind)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for name, pair := range missing {
		k.keep(name, keyToCertify(*pair))
	}
	return nil
}
