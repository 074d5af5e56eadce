// Package controlplane runs etcd, kube-apiserver and optionally the controller manager and scheduler.
//
// controller-runtime's own launcher cannot tie a server's life to the test's, keep
// a port from being taken, or be used before the API server is wholly ready.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"example.com/envtest/internal/binaries"
	"example.com/envtest/internal/pki"
	"example.com/envtest/internal/poll"
)

const (
	// etcd listens on sockets in the group's folder, which need no port and admit no other user.
	etcdSocket, etcdPeerSocket = "localhost:2379", "localhost:2380"

	startTimeout = 3 * time.Minute
)

// Options describe a control plane.
type Options struct {
	// Programs are paths by name. The controller manager and scheduler are optional.
	Programs map[string]string
	// ServiceNetwork is one range, or one of each family.
	ServiceNetwork []string
	// Host is nil unless the cluster has real nodes.
	Host *Host
	// Webhooks are called where no pod runs too.
	Webhooks bool
	// Flags are the user's, for the API server. FeatureGates are for the controller manager and scheduler too.
	Flags        []string
	FeatureGates map[string]bool
	// Seed makes etcd's folder, with another control plane's data. Nil: etcd starts empty.
	Seed func(folder string) error
}

// The programs that StartControllers runs.
const (
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

// ControlPlane is a set of running servers.
type ControlPlane struct {
	// Config is an administrator's.
	Config *rest.Config

	options     Options
	ca          *pki.Pair
	group       *group
	readiness   readiness
	port        int
	reservation io.Closer
	http        *http.Client
	// health is cancelled, with the cause, when a server ends by itself.
	health context.Context //nolint:containedctx // a signal, not a request's scope
}

// Start returns as soon as the API server answers, which is before it is ready.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	p := &ControlPlane{options: options}
	reserve := reservePort
	if options.Host != nil {
		reserve = options.Host.forward
	}
	var err error
	if p.port, p.reservation, err = reserve(); err != nil {
		return nil, fmt.Errorf("reserving a loopback port: %w", err)
	}
	var failed context.CancelCauseFunc
	p.health, failed = context.WithCancelCause(context.Background())
	if p.group, err = newGroup(failed); err != nil {
		return nil, errors.Join(err, p.reservation.Close())
	}
	if err := p.start(ctx); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// Options are those of the start.
func (p *ControlPlane) Options() Options { return p.options }

// Folder goes when the servers do.
func (p *ControlPlane) Folder() string { return p.group.folder }

func (p *ControlPlane) start(ctx context.Context) (err error) {
	heartbeat := 50 // in milliseconds
	if seed := p.options.Seed; seed != nil {
		heartbeat = 20 // an etcd that has data waits out an election; an idle one pays for each beat
		if err := seed(filepath.Join(p.group.folder, etcdFolder)); err != nil {
			return err
		}
	}
	err = p.group.start(p.options.Programs[binaries.Etcd],
		"--data-dir="+etcdFolder, "--unsafe-no-fsync", "--enable-grpc-gateway=false",
		fmt.Sprint("--heartbeat-interval=", heartbeat), fmt.Sprint("--election-timeout=", 5*heartbeat),
		"--listen-client-urls=unix://"+etcdSocket, "--advertise-client-urls=unix://"+etcdSocket,
		"--listen-peer-urls=unix://"+etcdPeerSocket)
	if err != nil {
		return err
	}
	if err := p.writeCredentials(); err != nil {
		return err
	}
	if p.http, err = rest.HTTPClientFor(p.Config); err != nil {
		return err
	}
	if err := p.await(ctx, binaries.Etcd, func(context.Context) bool {
		_, err := os.Stat(filepath.Join(p.group.folder, etcdSocket))
		return err == nil
	}); err != nil {
		return err
	}
	return p.StartAPIServer(ctx)
}

// StartAPIServer starts the API server, if it is not running, and waits until it answers.
func (p *ControlPlane) StartAPIServer(ctx context.Context) (err error) {
	var launcher []string
	flags := p.loopbackFlags()
	if host := p.options.Host; host != nil {
		if launcher, err = host.Launcher(); err != nil {
			return err
		}
		flags = host.flags()
	}
	flags = append(flags,
		"--etcd-servers=unix://"+etcdSocket,
		"--service-cluster-ip-range="+strings.Join(p.options.ServiceNetwork, ","),
		"--tls-cert-file="+servingCertFile, "--tls-private-key-file="+servingKeyFile, "--client-ca-file="+caFile,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+tokenKeyFile, "--service-account-signing-key-file="+tokenKeyFile,
		"--audit-policy-file="+auditPolicyFile, "--audit-log-path="+auditLogFile, "--audit-log-maxsize=0",
		"--allow-privileged", "--enable-aggregator-routing", "--profiling=false",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0")
	flags = override(flags, append(p.options.gateFlags(), p.options.Flags...))
	if err := p.group.startThrough(launcher, p.options.Programs[binaries.APIServer], flags...); err != nil {
		return err
	}
	return p.await(ctx, binaries.APIServer, p.answers("/readyz/ping"))
}

// loopbackFlags are for a cluster where no pod runs, whose API server must never dial a Service.
// Where webhooks are called, it looks for the Service's endpoints and finds none.
func (p *ControlPlane) loopbackFlags() []string {
	disabled := "ServiceAccount,TaintNodesByCondition" // nothing would lift a new node's not-ready taint
	if !p.options.Webhooks {
		disabled += ",ValidatingAdmissionWebhook,MutatingAdmissionWebhook"
	}
	return []string{
		"--bind-address=127.0.0.1", "--secure-port=" + strconv.Itoa(p.port), "--permit-port-sharing",
		"--advertise-address=" + advertiseAddress(p.options.ServiceNetwork[0]), "--endpoint-reconciler-type=none",
		"--authorization-mode=RBAC",
		"--disable-admission-plugins=" + disabled,
	}
}

// advertiseAddress is given since the default comes from the default route, which a machine may lack.
// It has to be of the services' first family.
func advertiseAddress(serviceRange string) string {
	if strings.Contains(serviceRange, ":") {
		return "::1"
	}
	return "127.0.0.1"
}

// AwaitReady waits until the API server has made its own roles, namespaces and the like.
func (p *ControlPlane) AwaitReady(ctx context.Context) error { return p.awaitReady(ctx, "/readyz") }

// AwaitSeeded is AwaitReady without the two steps that sleep for a second, and then make roles and priority classes that a seed has already.
func (p *ControlPlane) AwaitSeeded(ctx context.Context) error {
	return p.awaitReady(ctx, "/readyz?exclude=poststarthook/rbac/bootstrap-roles&exclude=poststarthook/scheduling/bootstrap-system-priority-classes")
}

func (p *ControlPlane) awaitReady(ctx context.Context, path string) error {
	err := p.await(ctx, binaries.APIServer, p.answers(path))
	p.readiness.set(err == nil)
	return err
}

// StopAPIServer kills the API server. etcd keeps the data.
func (p *ControlPlane) StopAPIServer() {
	p.group.stop(binaries.APIServer)
	p.readiness.set(false)
}

// StartControllers runs the controller manager and the scheduler, and waits for the first sign of their work.
func (p *ControlPlane) StartControllers(ctx context.Context) error {
	common := []string{"--kubeconfig=" + kubeconfigFile, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000"}
	common = slices.Concat(common, p.options.gateFlags())
	controllers := "*"
	if p.options.Host == nil {
		controllers += ",-node-lifecycle-controller" // simulated nodes send no heartbeat, and would be evicted
	}
	err := errors.Join(
		p.group.start(p.options.Programs[Scheduler], common...),
		p.group.start(p.options.Programs[ControllerManager], append(common,
			"--root-ca-file="+caFile, "--service-account-private-key-file="+tokenKeyFile,
			"--cluster-signing-cert-file="+caFile, "--cluster-signing-key-file="+caKeyFile,
			"--flex-volume-plugin-dir=volume-plugins", "--controllers="+controllers)...))
	if err != nil {
		return err
	}
	return p.await(ctx, ControllerManager, p.answers("/api/v1/namespaces/default/serviceaccounts/default"))
}

// Guard runs a step of the start. It cuts the step short when a server ends or
// takes too long, and then explains with the last lines of the log.
func (p *ControlPlane) Guard(ctx context.Context, program string, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(p.health, cancel)()
	switch err := step(ctx); {
	case err == nil:
		return nil
	case p.health.Err() != nil:
		return context.Cause(p.health)
	case ctx.Err() != nil:
		return fmt.Errorf("%w; %s", err, p.group.logTail(program))
	default:
		return err
	}
}

func (p *ControlPlane) await(ctx context.Context, program string, done func(context.Context) bool) error {
	return p.Guard(ctx, program, func(ctx context.Context) error {
		if err := poll.Until(ctx, done); err != nil {
			return fmt.Errorf("waiting for %s: %w", program, err)
		}
		return nil
	})
}

func (p *ControlPlane) answers(path string) func(context.Context) bool {
	return func(ctx context.Context) bool {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Config.Host+path, nil)
		if err != nil {
			return false
		}
		response, err := p.http.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
}

// Stop ends the servers and removes their data.
func (p *ControlPlane) Stop() error {
	return errors.Join(p.group.close(), p.reservation.Close())
}
