package lease

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// KeyFor names the Lease of a controller, and of what it works for. One that
// has no namespace of its own meets its rivals in the one that every cluster has.
func KeyFor(namespace, controller string, subject ...string) client.ObjectKey {
	name := strings.ToLower(strings.Join(append([]string{"netop-" + controller}, subject...), "."))
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = fmt.Sprintf("netop-%s.%.16x", controller, sha256.Sum256([]byte(name)))
	}
	return client.ObjectKey{Namespace: cmp.Or(namespace, metav1.NamespaceSystem), Name: name}
}

// Standing is how a controller stands to its Lease.
type Standing int

// The standings.
const (
	CutOff Standing = iota
	Standby
	Leader
)

// Witness is told the standing after each attempt and each term. It must not block.
type Witness func(client.ObjectKey, Standing)

type witnessKey struct{}

// WithWitness lets a program follow the controllers that it starts with the context.
func WithWitness(ctx context.Context, witness Witness) context.Context {
	return context.WithValue(ctx, witnessKey{}, witness)
}

// Announce tells the context's witness, if it has one.
func Announce(ctx context.Context, key client.ObjectKey, standing Standing) {
	if witness, ok := ctx.Value(witnessKey{}).(Witness); ok {
		witness(key, standing)
	}
}

// NewElector has a new identity, OpenShift's timing and the wall clock.
func NewElector(c client.WithWatch, key client.ObjectKey) *Elector {
	return &Elector{
		Client: c, Key: key, Identity: NewIdentity(), Timing: Timing{}.OrOpenShift(false), Clock: clock.RealClock{},
		OnWait: func(ctx context.Context, cause error) {
			if errors.Is(cause, ErrTaken) {
				Announce(ctx, key, Standby)
			} else {
				Announce(ctx, key, CutOff)
			}
		},
	}
}

// Term is [Elector.Run] before the context's witness. It logs a loss.
func (e *Elector) Term(ctx context.Context, work func(context.Context)) (lost bool) {
	err := e.Run(ctx, func(ctx context.Context) {
		Announce(ctx, e.Key, Leader)
		defer Announce(ctx, e.Key, CutOff)
		work(ctx)
	})
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "stopped writing to the cluster")
	}
	return err != nil
}

// Compete runs work whenever it has the Lease, until ctx ends. work returns when its own context ends.
func Compete(ctx context.Context, c client.WithWatch, key client.ObjectKey, work func(context.Context)) {
	for elector := NewElector(c, key); ctx.Err() == nil; {
		elector.Term(ctx, work)
	}
}
