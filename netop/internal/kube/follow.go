package kube

import (
	"context"
	"errors"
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
// the next one go on from the version reached. client-go shows a broken
// connection, and one that was never made, as a watch that ended in good order.
// Meanwhile etcd may have been restored, and a watch from a version that has
// yet to come again would stay silent.
func Follow(ctx context.Context, c client.WithWatch, list client.ObjectList, options *client.ListOptions, receive func(watch.EventType, client.Object)) (open time.Duration, err error) {
	term := time.Duration(*options.Raw.TimeoutSeconds) * time.Second
	ctx, cancel := context.WithTimeout(ctx, term+termSlack)
	defer cancel()
	stream, err := c.Watch(ctx, list, options)
	if err != nil {
		return 0, err
	}
	defer stream.Stop()
	opened := time.Now()
	for event := range stream.ResultChan() {
		object, ok := event.Object.(client.Object)
		if !ok || event.Type == watch.Error {
			return time.Since(opened), apierrors.FromObject(event.Object)
		}
		receive(event.Type, object)
	}
	if open = time.Since(opened); open < term-termSlack {
		return open, errCutShort
	}
	return open, ctx.Err()
}
