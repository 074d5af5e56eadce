package campaign

import (
	"context"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func (r *run) newOperator(configOf func(*envtest.Cluster) *rest.Config, log logr.Logger) (*netop.Operator, error) {
	options := netop.Options{
		Config: configOf(r.cluster), Release: rendertest.Release(r.version), Clock: r.cluster.Clock, Logger: log,
		APIServer:         render.Endpoint{Host: "api-int.example.test", Port: "6443"},
		SystemTrustBundle: func() ([]byte, error) { return r.cluster.Config.CAData, nil },
		Resync:            never,                      // a resync would hide a lost event
		Lease:             netop.Lease{Disable: true}, // a crashed process would hold it for minutes of the wall clock
	}
	if r.management != nil {
		options.Hosted = &netop.Hosted{
			Config: configOf(r.management.Cluster), Namespace: r.hosted.Namespace, Name: r.hosted.Name,
			APIServer: render.Endpoint{Host: "kube-apiserver", Port: "6443"}, Settings: render.HostedSettings{TokenAudience: "https://issuer.example.test"},
		}
	}
	if r.operator != nil {
		r.operator(&options)
	}
	return netop.New(options)
}

// live is one life of the operator. It may not end in an error, even when it is crashed.
func (r *run) live(ctx context.Context, _ *rest.Config) error {
	operator, err := r.newOperator(r.Config, funcr.New(func(_, line string) { r.Logf("%s", line) }, funcr.Options{}))
	if err != nil {
		return err
	}
	r.running.Store(operator)
	r.Fail(operator.Start(ctx))
	return nil
}
