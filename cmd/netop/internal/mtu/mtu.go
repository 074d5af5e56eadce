// Package mtu finds the MTU of a node's network, and tells the operator.
package mtu

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A new cluster's API server comes and goes, and so does the prober's right to write.
const (
	tries        = 10
	pause        = 10 * time.Second
	writeTimeout = 30 * time.Second
)

// Applier is the part of a client that [Publish] needs.
type Applier interface {
	Apply(ctx context.Context, object runtime.ApplyConfiguration, options ...client.ApplyOption) error
}

// Publish sets the key "mtu" of a ConfigMap, which it creates if need be.
func Publish(ctx context.Context, c Applier, key client.ObjectKey, mtu int, log *slog.Logger) error {
	result := core.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{"mtu": strconv.Itoa(mtu)})
	for try := 1; ; try++ {
		attempt, cancel := context.WithTimeout(ctx, writeTimeout)
		err := c.Apply(attempt, result, client.FieldOwner("cluster-network-operator"), client.ForceOwnership)
		cancel()
		if err == nil {
			return nil
		}
		if try == tries {
			return fmt.Errorf("writing ConfigMap %s, %d times: %w", key, tries, err)
		}
		log.Error("cannot write the result yet", "configMap", key.String(), "err", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
