package main

import (
	"fmt"
	"net"

	"github.com/spf13/pflag"
	"golang.org/x/net/proxy"
	"k8s.io/client-go/rest"

	"example.com/internal/lease"
	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

type catalogFlags struct {
	options catalog.Options
	socks5  string
}

func (f *catalogFlags) addFlags(flags *pflag.FlagSet) {
	o := &f.options
	flags.StringVar(&o.Namespace, "source-namespace", "", "the only `namespace` whose sources are looked after (default: all)")
	flags.StringVar(&o.Pods.ConfigMapServerImage, "configmap-server-image", "", "`image` with configmap-server, for ConfigMap sources")
	flags.StringVar(&o.Pods.OPMImage, "opm-image", "", "`image` with /bin/opm, for extractContent")
	flags.StringVar(&o.Pods.UtilityImage, "utility-image", "", "`image` with /bin/copy-content, for extractContent")
	flags.BoolVar(&o.Pods.NativeProbes, "native-probes", false, "have the kubelet probe by gRPC, not through the image's grpc_health_probe")
	flags.BoolVar(&o.SecurityFromNamespace, "security-from-namespace", false, "restrict a Pod by default only where its namespace enforces that")
	flags.BoolVar(&o.NetworkPolicies, "network-policies", false, "give each server a NetworkPolicy")
	flags.StringVar(&f.socks5, "socks5", "", "`host:port` of a proxy into the cluster's network, for a controller outside it")
}

func (*catalogFlags) addManifestFlags(flags *pflag.FlagSet, i *installation) {
	flags.BoolVar(&i.withCRD, "crd", false, "add the CRD, for a cluster without Operator Lifecycle Manager")
}

func (f *catalogFlags) controllers(config *rest.Config) ([]controller, error) {
	f.options.Config = config
	if f.socks5 != "" {
		if _, _, err := net.SplitHostPort(f.socks5); err != nil {
			return nil, fmt.Errorf("--socks5: %w", err)
		}
		dialer, err := proxy.SOCKS5("tcp", f.socks5, nil, proxy.Direct)
		if err != nil {
			return nil, fmt.Errorf("--socks5: %w", err)
		}
		f.options.Dialer = dialer.(proxy.ContextDialer).DialContext //nolint:forcetypeassert // a SOCKS5 dialer is one
	}
	c, err := catalog.New(f.options)
	return []controller{c}, err
}

func (f *catalogFlags) describe(i *installation) (err error) {
	const own = read + " create update delete"
	scope, group := f.options.Namespace, v1alpha1.Kind().Group
	i.allow(scope, read, group, "catalogsources")
	i.allow(scope, "patch", group, "catalogsources/status")
	i.allow(scope, read, "", "configmaps")
	i.allow(scope, "list watch create patch delete", "", "pods")
	i.allow(scope, own, "", "services serviceaccounts")
	i.allow(scope, own, "rbac.authorization.k8s.io", "roles rolebindings")
	if f.options.NetworkPolicies {
		i.allow(scope, own, "networking.k8s.io", "networkpolicies")
	}
	if f.options.SecurityFromNamespace {
		i.allow(everywhere, read, "", "namespaces")
	}
	if local := lease.KeyFor(scope, "catalog", "local"); scope != everywhere {
		i.allowLease(local)
	} else {
		i.allowLease(lease.KeyFor("", "catalog"))
		i.allow(everywhere, "get", "coordination.k8s.io", "leases", local.Name)
	}
	i.crd, err = v1alpha1.CRD()
	return err
}
