package main

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/v1alpha1"
)

const workspaceGroup = "tenant.kubesphere.io"

type policyFlags struct {
	options                 nspolicy.Options
	calico                  bool
	dnsServices, workspaces []string
	nodeLocalDNS            string
}

func (f *policyFlags) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&f.calico, "calico", false, "write Calico's policies in place of Kubernetes NetworkPolicies")
	flags.StringSliceVar(&f.options.AllowedIngressNamespaces, "allow-from", nil, "`namespaces` that may connect to isolated ones, such as those of monitoring and routers")
	flags.StringSliceVar(&f.workspaces, "isolated-workspace", nil, "`workspaces` to isolate, besides those whose KubeSphere Workspace asks for it")
	flags.StringSliceVar(&f.dnsServices, "dns-service", nil, "Services, as `namespace/name`, of which the first that resolves stays reachable (default: OpenShift's, kube-dns, coredns)")
	flags.StringVar(&f.nodeLocalDNS, "node-local-dns", "", "`address` whose port 53 stays reachable")
	flags.StringVar(&f.options.NamespaceLabel, "namespace-label", "", "`label` whose value is a namespace's name (default kubernetes.io/metadata.name)")
}

func (*policyFlags) addManifestFlags(flags *pflag.FlagSet, i *installation) {
	flags.BoolVar(&i.withCRD, "crd", false, "add the CRD, for a cluster that lacks it")
}

func (f *policyFlags) controllers(config *rest.Config) (_ []controller, err error) {
	options := f.options
	if options.Config = config; f.calico {
		options.Calico = &nspolicy.Calico{}
	}
	for _, text := range f.dnsServices {
		service, err := parseKey("dns-service", text)
		if err != nil {
			return nil, err
		}
		options.DNSServices = append(options.DNSServices, service)
	}
	if f.nodeLocalDNS != "" {
		if options.NodeLocalDNS, err = netip.ParseAddr(f.nodeLocalDNS); err != nil {
			return nil, fmt.Errorf("--node-local-dns: %w", err)
		}
	}
	live, err := kube.Connect(config, kube.API{GroupVersion: workspaceGroup + "/v1alpha1", Cluster: []string{"Workspace"}})
	if err != nil {
		return nil, err
	}
	options.WorkspaceIsolated = func(ctx context.Context, name string) (bool, error) {
		if slices.Contains(f.workspaces, name) {
			return true, nil
		}
		workspace := kube.Unstructured(schema.GroupVersionKind{Group: workspaceGroup, Version: "v1alpha1", Kind: "Workspace"}, "", name)
		err := live.Get(ctx, client.ObjectKeyFromObject(workspace), workspace)
		isolated, _, _ := unstructured.NestedBool(workspace.Object, "spec", "networkIsolation")
		return isolated, kube.IgnoreMissing(err)
	}
	c, err := nspolicy.New(options)
	return []controller{c}, err
}

func (f *policyFlags) describe(i *installation) (err error) {
	backEnd := "networking.k8s.io"
	if f.calico {
		backEnd = "crd.projectcalico.org"
	}
	i.allow(everywhere, read+" patch", v1alpha1.Kind().Group, "namespacenetworkpolicies")
	i.allow(everywhere, read+" create update delete", backEnd, "networkpolicies")
	i.allow(everywhere, read, "", "namespaces")
	i.allow(everywhere, "list watch", "", "nodes services")
	i.allow(everywhere, "get", workspaceGroup, "workspaces")
	i.allow(everywhere, "create", "", "events")
	i.allowLease(lease.KeyFor("", "nspolicy"))
	i.crd, err = v1alpha1.CRD()
	return err
}
