package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/net/proxy"
	"k8s.io/client-go/rest"

	"example.com/cmd/internal/environ"
	"example.com/cmd/internal/setup"
	"example.com/netop"
	"example.com/netop/render"
)

// konnectivityAddress is the sidecar through which a hosted operator reaches the guest's network.
const konnectivityAddress = "127.0.0.1:8090"

const (
	defaultCertDir = "/var/run/secrets/serving-cert"
	certDirUsage   = "`directory` of tls.crt and tls.key; without them the certificate is self-signed"
)

type startFlags struct {
	kubeconfig, ownCluster string
	extraClusters          map[string]string
	namespace              string
	listen, certDir        string
	config                 string
	terminateOnFiles       []string
	logFormat              string
}

func newStartCommand() *cobra.Command {
	f := &startFlags{}
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Run the network operator",
		Long: `Run the network operator until SIGTERM or SIGINT.

The flags, variables and Lease are those of OpenShift's cluster-network-operator; only --cert-dir and --log-format
are new. RELEASE_VERSION is required, and so is the *_IMAGE variable of each program that the network runs.
HYPERSHIFT=true runs a hosted cluster. docs/reference.md lists the variables. All wrong values are named at once,
before the first request.

--kubeconfig leads to the cluster that has the Lease and checks who may read the metrics. $KUBECONFIG and
~/.kube/config are never used, and a tokenFile is read again every minute. For a hosted cluster, add
--extra-clusters management=FILE. Or let --kubeconfig lead to the management cluster, with
--in-cluster-client-name management --extra-clusters default=FILE. The hosted cluster's proxy is probed through the
konnectivity sidecar, at ` + konnectivityAddress + `.

--config takes these fields of a GenericOperatorConfig, and refuses any other:

  servingInfo:
    bindAddress: 0.0.0.0:9104     # --listen wins
    certFile: /tls/serving.crt
    keyFile: /tls/serving.key
    minTLSVersion: VersionTLS12   # or VersionTLS13
    cipherSuites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]
  leaderElection:
    disable: false
    namespace: openshift-network-operator
    name: network-operator-lock
    leaseDuration: 137s           # on a single control-plane node, 270s,
    renewDeadline: 107s           # 240s
    retryPeriod: 26s              # and 60s

At a signal it stops the operator and then releases the Lease; a second signal ends it without releasing. A hosted
process that cannot get at the Lease reports the outage on the HostedControlPlane.

--listen serves HTTP/1.1 over TLS 1.2 or later. The certificate files are read at each new connection, and a pair
that does not load leaves the current one in use.
  /healthz, /livez  200 while the process serves
  /readyz           200 once it is the leader or a standby, 503 before
  /metrics          401 without valid credentials, 403 without the right to get that URL, 503 if the API server
                    cannot be asked
A caller of /metrics shows a bearer token, or a client certificate from a CA in client-ca-file of ConfigMap
kube-system/extension-apiserver-authentication. A SubjectAccessReview then decides, except for system:masters.
Approvals are remembered for 35 seconds, and refusals for 10. Upstream's front-proxy headers and /debug paths are
not served.

The log goes to standard error, and never has the body of a request or a response. spec.operatorLogLevel of
Network.operator/cluster sets its verbosity.

On IBM's managed service the pod has /etc/kubernetes/kubelet-kubeconfig and no /var/lib/kubelet/kubeconfig, and
Multus is then given that path.

Exit status: 0 after a signal or a change to a followed file, 2 for bad input or a lost Lease. Trouble with the
cluster does not end it: that shows in the conditions.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return f.start(ctx, cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: the pod's service account)")
	flags.StringVar(&f.ownCluster, "in-cluster-client-name", guestClusterName, "which cluster --kubeconfig leads to: default or management")
	flags.StringToStringVar(&f.extraClusters, "extra-clusters", nil, "the other cluster of a hosted control plane, as `name=kubeconfig`")
	flags.StringVar(&f.namespace, "namespace", "", "namespace of the Lease (default: the pod's, else openshift-network-operator)")
	flags.StringVar(&f.listen, "listen", "", "`host:port` for health checks and metrics, over HTTPS (default :8443)")
	flags.StringVar(&f.certDir, "cert-dir", defaultCertDir, certDirUsage)
	flags.StringVar(&f.config, "config", "", "GenericOperatorConfig `file` with servingInfo and leaderElection; the process ends when it changes")
	flags.StringArrayVar(&f.terminateOnFiles, "terminate-on-files", nil, "end the process when this `file` changes; may be repeated")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	return cmd
}

// start checks all input before it makes a request.
func (f *startFlags) start(ctx context.Context, logs io.Writer) error {
	log, operatorLog, err := setup.Logging(logs, f.logFormat)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watched := f.terminateOnFiles
	if f.config != "" {
		watched = append(watched, f.config)
	}
	onFileChange(ctx, watched, func(path string) {
		log.Info("stopping, because a file changed", "file", path)
		stop()
	})

	env, err := startEnvironment(os.Getenv, os.DirFS("/"))
	if err != nil {
		return err
	}
	config, err := readProcessConfig(f.config)
	if err != nil {
		return err
	}
	serving, err := config.serving(f.certDir)
	if err != nil {
		return err
	}
	clusters, err := f.clusterConfigs(env.Hosted != nil)
	if err != nil {
		return err
	}
	serving.Log = log
	if serving.Client, err = newProcessClient(clusters[f.ownCluster]); err != nil {
		return fmt.Errorf("--kubeconfig %s: %w", f.kubeconfig, err)
	}
	options, err := startOptions(env, clusters)
	if err != nil {
		return err
	}
	if options.Lease, err = config.lease(f.namespace); err != nil {
		return err
	}
	if f.ownCluster != guestClusterName {
		options.Lease.Config = clusters[f.ownCluster]
	}
	p := newProcess(options.Lease.Name)
	options.Logger, options.Metrics, options.Lease.OnRole = operatorLog, p.registry, p.onRole
	operator, err := netop.New(options)
	if err != nil {
		return err
	}
	address := cmp.Or(f.listen, config.ServingInfo.BindAddress, ":8443")
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--listen %s: %w", address, err)
	}
	log.Info("starting", "version", readBuildInfo().Version, "release", env.Release.Version,
		"hosted", env.Hosted != nil, "listen", listener.Addr().String())
	go trimHeapAtRest(ctx, os.Getenv)
	return p.run(ctx, listener, serving, operator)
}

// startEnvironment is what the operator's pod says through its variables and its files.
func startEnvironment(getenv func(string) string, root fs.FS) (environ.Environment, error) {
	env, err := environ.Read(getenv)
	env.Release.Tuning.KubeletKubeconfig = environ.KubeletKubeconfig(root)
	errs := []error{err}
	if env.Release.Version == "" {
		errs = append(errs, errors.New("environment variable RELEASE_VERSION is not set; it must be the OpenShift release to run, such as 4.22.0"))
	} else if err := env.Release.Supported(); err != nil {
		errs = append(errs, fmt.Errorf("environment variable RELEASE_VERSION: %w", err))
	}
	if env.Hosted != nil && env.APIServer.Host == "" {
		errs = append(errs, errors.New("environment variable APISERVER_OVERRIDE_HOST is not set; since HYPERSHIFT is true, it must be where the nodes reach the API"))
	}
	return env, errors.Join(errs...)
}

func startOptions(env environ.Environment, clusters map[string]*rest.Config) (netop.Options, error) {
	own, _, err := rest.DefaultServerUrlFor(clusters[guestClusterName])
	if err != nil {
		return netop.Options{}, fmt.Errorf("the kubeconfig's server: %w", err)
	}
	options := netop.Options{
		Config:  clusters[guestClusterName],
		Release: env.Release,
		Plugin:  sdnIf(env.Release.Images.SDN != ""),
		// OpenShift's pod has its own address for the API from a file on its node.
		APIServer:        cmp.Or(env.APIServer, render.Endpoint{Host: own.Hostname(), Port: own.Port()}),
		ProxyInternalAPI: env.ProxyInternalAPI,
	}
	if file := env.TrustBundleFile; file != "" {
		options.SystemTrustBundle = func() ([]byte, error) { return os.ReadFile(file) }
	}
	if hosted := env.Hosted; hosted != nil {
		options.Hosted = &netop.Hosted{
			Config: clusters[managementClusterName], Namespace: hosted.Namespace, Name: hosted.Name, Settings: hosted.Settings,
		}
		dialer, err := proxy.SOCKS5("tcp", konnectivityAddress, nil, proxy.Direct)
		if err != nil {
			return netop.Options{}, err
		}
		options.ProbeDialer = dialer.(proxy.ContextDialer).DialContext //nolint:forcetypeassert // a SOCKS5 dialer is one
	}
	return options, nil
}
