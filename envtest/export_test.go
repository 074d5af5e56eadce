package envtest

import (
	"context"
	"errors"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/envtest/internal/simulator"
)

// StartOn has controller-runtime start the servers and install a default cluster's CRDs. No network could be
// installed on that alone, so the objects and the simulator are added.
func StartOn(ctx context.Context, environment *envtest.Environment) (*Cluster, error) {
	b, content := blueprint{Options: Options{}.withDefaults(), name: "test"}, &content{}
	scheme, err := b.newScheme()
	if err == nil {
		err = b.addOpenShift(ctx, scheme, content)
	}
	if err != nil {
		return nil, err
	}
	environment.CRDs = content.crds
	config, err := environment.Start()
	if err != nil {
		return nil, err
	}
	c := &Cluster{blueprint: b, origin: origin{content: content}}
	c.stop = sync.OnceValue(func() error { return errors.Join(c.shutDown(), environment.Stop()) })
	config.QPS = -1
	if err = c.connect(config, scheme); err == nil {
		err = c.seed(ctx, content)
	}
	if err == nil {
		err = c.startControllers(ctx, simulator.Memory{})
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}
