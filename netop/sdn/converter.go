package sdn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/plugin"
)

// converter keeps no state: what is left to do is the difference between sources and targets.
type converter struct{}

func (converter) Group() string { return networkv1.GroupName }

// feature converts all the objects of one feature, in one direction.
type feature func(context.Context, *run) error

func (converter) Convert(ctx context.Context, request plugin.Run, features operv1.FeaturesMigration) ([]plugin.Conversion, error) {
	firewall, multicast, egressIP, rest := firewallsToOVN, multicastToOVN, egressIPsToOVN, isolationToOVN
	if request.To == operv1.NetworkTypeOpenShiftSDN {
		firewall, multicast, egressIP, rest = firewallsToSDN, multicastToSDN, egressIPsToSDN, onlyInOVN(kindsOnlyInOVN())
	}
	r := newRun(request)
	convert := func(wanted bool, f feature) {
		if wanted {
			r.errs = append(r.errs, f(ctx, r))
		}
	}
	convert(features.EgressFirewall, firewall)
	convert(features.Multicast, multicast)
	convert(features.EgressIP, egressIP)
	convert(true, rest)
	convert(request.To == operv1.NetworkTypeOVNKubernetes, routersToOVN)
	return r.conversions, errors.Join(r.errs...)
}

func (converter) Retire(ctx context.Context, request plugin.Run, crd string) ([]plugin.Conversion, error) {
	kind, features := formerKind(request.To, crd)
	if kind.Empty() {
		return nil, nil
	}
	audit := newRun(plugin.Run{Reader: request.Reader})
	for _, f := range features {
		if err := f(ctx, audit); err != nil {
			return nil, err
		}
	}
	// The same reading as the features had, so that an object changed since is not deleted.
	objects, err := audit.list(ctx, kind)
	r, spent := newRun(request), 0
	for _, o := range objects {
		if owed, ok := audit.owed[o]; ok {
			r.note(o, plugin.Inconvertible, "was not converted, so its CRD is kept (%s). Delete it, or set spec.migration.networkType to %s again", owed, request.To)
			continue
		}
		if spent++; r.Writer != nil && o.DeletionTimestamp == nil {
			r.fail(o, client.IgnoreNotFound(r.Writer.Delete(ctx, o.reference(), client.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion})))
		}
	}
	if spent > 0 {
		r.note(newObject(kube.CRDKind(), "", crd), plugin.Convertible, "has its objects deleted that hold nothing unconverted: %d", spent)
	}
	return r.conversions, errors.Join(append(r.errs, err)...)
}

// formerKind returns the kind of a CRD of the plugin that was left, and the features that have its objects as sources.
func formerKind(now operv1.NetworkType, crd string) (schema.GroupVersionKind, []feature) {
	if now == operv1.NetworkTypeOVNKubernetes {
		switch crd {
		case "clusternetworks.network.openshift.io":
			return sdnKind("ClusterNetwork"), nil
		case "egressnetworkpolicies.network.openshift.io":
			return sdnKind("EgressNetworkPolicy"), []feature{firewallsToOVN}
		case "hostsubnets.network.openshift.io":
			return sdnKind("HostSubnet"), []feature{egressIPsToOVN}
		case "netnamespaces.network.openshift.io":
			return sdnKind("NetNamespace"), []feature{multicastToOVN, egressIPsToOVN}
		}
		return schema.GroupVersionKind{}, nil
	}
	switch crd {
	case "egressfirewalls.k8s.ovn.org":
		return ovnKind("EgressFirewall"), []feature{firewallsToSDN}
	case "egressips.k8s.ovn.org":
		return ovnKind("EgressIP"), []feature{egressIPsToSDN}
	}
	for _, kind := range kindsOnlyInOVN() {
		if kind.crd == crd {
			return kind.GroupVersionKind, []feature{onlyInOVN([]ovnOnlyKind{kind})}
		}
	}
	return schema.GroupVersionKind{}, nil
}

// run is one reading of the cluster, and what came of it.
type run struct {
	plugin.Run

	lists       map[schema.GroupVersionKind][]*object
	conversions []plugin.Conversion
	errs        []error
	// owed says, of each source whose target is not written, why.
	owed map[*object]string
}

func newRun(request plugin.Run) *run {
	return &run{Run: request, lists: map[schema.GroupVersionKind][]*object{}, owed: map[*object]string{}}
}

func (r *run) list(ctx context.Context, kind schema.GroupVersionKind) (objects []*object, err error) {
	objects, known := r.lists[kind]
	if !known {
		whole := kind.Group == networkv1.GroupName || slices.Contains([]string{"EgressFirewall", "EgressIP"}, kind.Kind)
		if objects, err = list(ctx, r.Reader, kind, whole); err == nil {
			r.lists[kind] = objects
		}
	}
	return objects, err
}

func (r *run) note(source *object, outcome plugin.Outcome, format string, args ...any) {
	r.conversions = append(r.conversions, plugin.Conversion{Object: source.String(), Outcome: outcome, Detail: fmt.Sprintf(format, args...)})
}

// owe is note for a source that must not be deleted.
func (r *run) owe(source *object, outcome plugin.Outcome, format string, args ...any) {
	r.owed[source] = fmt.Sprintf(format, args...)
	r.note(source, outcome, format, args...)
}

func (r *run) fail(source *object, err error) {
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("converting %s: %w", source, err))
	}
}

// convert writes a source's target, and tells whether it did or would.
func (r *run) convert(source *object, detail string, write func() error) bool {
	if r.Writer == nil {
		r.owe(source, plugin.Convertible, "%s", detail)
		return true
	}
	err := write()
	switch {
	case err == nil:
		r.note(source, plugin.Convertible, "%s", detail)
	case apierrors.IsInvalid(err):
		r.owe(source, plugin.Inconvertible, "%v", err)
	default:
		r.fail(source, err)
	}
	return err == nil
}

// clear removes settings from a source whose target is written.
func (r *run) clear(ctx context.Context, source *object, what string, c change) {
	if _, listed := r.owed[source]; r.Writer != nil {
		r.fail(source, c.write(ctx, r.Writer, source))
	} else if !listed {
		r.note(source, plugin.Convertible, "is converted, and loses its %s", what)
	}
}

// ovnOnlyKind holds users' settings that OpenShiftSDN would silently ignore.
type ovnOnlyKind struct {
	schema.GroupVersionKind
	crd string
}

func kindsOnlyInOVN() (kinds []ovnOnlyKind) {
	add := func(kind schema.GroupVersionKind, plural string) {
		kinds = append(kinds, ovnOnlyKind{kind, plural + "." + kind.Group})
	}
	policy := schema.GroupVersion{Group: "policy.networking.k8s.io", Version: "v1alpha1"}
	add(policy.WithKind("AdminNetworkPolicy"), "adminnetworkpolicies")
	add(policy.WithKind("BaselineAdminNetworkPolicy"), "baselineadminnetworkpolicies")
	add(ovnKind("AdminPolicyBasedExternalRoute"), "adminpolicybasedexternalroutes")
	add(ovnKind("ClusterNetworkConnect"), "clusternetworkconnects")
	add(ovnKind("ClusterUserDefinedNetwork"), "clusteruserdefinednetworks")
	add(ovnKind("EgressQoS"), "egressqoses")
	add(ovnKind("EgressService"), "egressservices")
	add(ovnKind("UserDefinedNetwork"), "userdefinednetworks")
	return kinds
}

func onlyInOVN(kinds []ovnOnlyKind) feature {
	return func(ctx context.Context, r *run) error {
		var errs []error
		for _, kind := range kinds {
			// To list a kind that is behind a closed feature gate would cost a discovery request in every pass.
			if err := r.Reader.Get(ctx, client.ObjectKey{Name: kind.crd}, kube.Metadata(kube.CRDKind(), "", kind.crd)); err != nil {
				errs = append(errs, client.IgnoreNotFound(err))
				continue
			}
			objects, err := r.list(ctx, kind.GroupVersionKind)
			errs = append(errs, err)
			for _, o := range objects {
				r.owe(o, plugin.Inconvertible, "OpenShiftSDN has nothing like it, and ignores it")
			}
		}
		return errors.Join(errs...)
	}
}
