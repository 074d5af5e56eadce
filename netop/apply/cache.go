package apply

import (
	"context"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/retry"
)

// cachePatience is how long a cache may take over its first answer before its right to list is questioned.
const cachePatience = time.Second

// ask calls read with the cluster's client, and tells whether the answer came from the API server.
//
// A manager's cache never answers for a kind that it may not list. So if a first answer
// is slow, the API server is asked about that right, and without it Live is read from then on.
func (d destination) ask(ctx context.Context, kind schema.GroupVersionKind, read func(context.Context, client.Reader) error) (fresh bool, err error) {
	var sent atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { sent.Store(true) }})
	stored, known := d.answers.Load(kind)
	switch answers, _ := stored.(bool); {
	case answers:
		err = read(traced, d.Client)
		return sent.Load(), err
	case known:
		return true, read(ctx, d.Live)
	}
	waiting, stop := context.WithCancel(traced)
	probing, stopProbe := context.WithCancel(ctx)
	var probe sync.WaitGroup
	var forbidden bool
	probe.Go(func() {
		if retry.Pause(probing, cachePatience) && !sent.Load() {
			if forbidden = apierrors.IsForbidden(d.Live.List(probing, kube.MetadataList(kind), client.InNamespace(d.Namespace), client.Limit(1))); forbidden {
				stop()
			}
		}
	})
	err = read(waiting, d.Client)
	stopProbe()
	probe.Wait()
	stop()
	switch {
	case err == nil || apierrors.IsNotFound(err):
		d.answers.Store(kind, true)
	case forbidden:
		d.answers.Store(kind, false)
		return true, read(ctx, d.Live)
	}
	return sent.Load(), err
}
