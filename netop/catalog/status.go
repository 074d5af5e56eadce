package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/connectivity"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/redact"
	"example.com/internal/retry"
	"example.com/netop/catalog/v1alpha1"
)

// conclude connects and writes the status, however far the pass has come.
func (p *pass) conclude(ctx context.Context, failure error) error {
	if err := p.connect(); err != nil {
		return err
	}
	if !retry.IsPassingConflict(ctx, failure) {
		p.status.Reason, p.status.Message = "", ""
		if shown, ok := errors.AsType[*Error](cmp.Or(failure, p.notice)); ok {
			p.status.Reason = shown.Reason
			p.status.Message = fmt.Sprintf("%.2000s", strings.ReplaceAll(redact.Text(shown.Err.Error()), "\n", "; "))
		}
	}
	return p.writeStatus(ctx)
}

func (p *pass) writeStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(p.status, p.source.Status) {
		return nil
	}
	target := emptySource(p.key())
	return p.cluster.write(ctx, "writing the status of", target, func(c client.Client) error {
		err := p.patchStatus(ctx, c, p.source)
		if apierrors.IsConflict(err) { // read again rather than start anew: a poll's outcome is known to this pass only
			if err = c.Get(ctx, p.key(), target); err == nil && target.GetUID() == p.source.UID {
				current, _ := decode(target) // only its status matters
				err = p.patchStatus(ctx, c, current)
			}
		}
		return client.IgnoreNotFound(err)
	})
}

// patchStatus names neither the conditions nor any field that it does not know, so those stay.
func (p *pass) patchStatus(ctx context.Context, c client.Client, current *v1alpha1.CatalogSource) error {
	before, after := &v1alpha1.CatalogSource{Status: current.Status}, &v1alpha1.CatalogSource{Status: p.status}
	after.ResourceVersion, after.Status.Conditions = current.ResourceVersion, current.Status.Conditions
	patch, err := client.MergeFrom(before).Data(after)
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, emptySource(p.key()), client.RawPatch(types.MergePatchType, patch))
}

// connect goes on watching the server that it knew when a pass fails, as that may still be running.
func (p *pass) connect() error {
	address, known := p.address, p.status.ConnectionState
	if address == "" && known != nil && isHostPort(known.Address) {
		address = known.Address
	}
	if p.connections == nil && known != nil && known.Address != address {
		p.status.ConnectionState = nil // it is that of another server
	}
	if p.connections == nil || address == "" {
		return nil
	}
	connection := p.connections.find(p.key())
	if connection == nil || connection.address != address {
		if !p.cluster.isLive() {
			return errWouldWrite
		}
		var err error
		if connection, err = p.connections.open(p.key(), address); err != nil {
			return err
		}
	}
	p.noteState(address, connection.state())
	return nil
}

func (p *pass) noteState(address string, state connectivity.State) {
	if known := p.status.ConnectionState; known == nil || known.Address != address || known.LastObservedState != state.String() {
		p.status.ConnectionState = &v1alpha1.ConnectionState{Address: address, LastObservedState: state.String(), LastConnect: p.now()}
	}
}

// letGo says that nobody watches a source's server any more.
func (p *pass) letGo(ctx context.Context, object *unstructured.Unstructured) error {
	p.source, _ = decode(object) // only its status matters
	p.source.Status.DeepCopyInto(&p.status)
	if p.status.ConnectionState == nil {
		return nil
	}
	p.noteState(p.status.ConnectionState.Address, connectivity.Shutdown)
	return p.writeStatus(ctx)
}
