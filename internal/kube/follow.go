package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// termSlack is how far from its term a watch may end, and still count as having served it.
const termSlack = 15 * time.Second

var errCutShort = errors.New("the watch was cut short")

// Follow hands on the events of one watch, whose options must set TimeoutSeconds,
// and returns how long the stream was open.
//
// It returns nil only if the server ended the watch on time, and only then may
// the next one go on from the version reached. After any other end etcd may have
// been restored, and a watch from a version that has yet to come again would stay silent.
func (c *Connection) Follow(ctx context.Context, list client.ObjectList, options *client.ListOptions, receive func(watch.EventType, client.Object)) (open time.Duration, err error) {
	term := time.Duration(*options.Raw.TimeoutSeconds) * time.Second
	ctx, cancel := context.WithTimeout(ctx, term+termSlack)
	defer cancel()
	events, err := c.openStream(ctx, list, options)
	if err != nil {
		return 0, err
	}
	defer events.frames.Close()
	opened := time.Now()
	for {
		event, decoded, err := events.next()
		object, ok := decoded.(client.Object)
		switch open = time.Since(opened); {
		case errors.Is(err, io.EOF) && open < term-termSlack:
			return open, errCutShort
		case errors.Is(err, io.EOF):
			return open, ctx.Err()
		case err != nil:
			return open, fmt.Errorf("%w: %w", errCutShort, err)
		case !ok || event == watch.Error:
			return open, apierrors.FromObject(decoded)
		}
		receive(event, object)
	}
}
