package sdn

import (
	"context"
	"errors"

	networkv1 "github.com/openshift/api/network/v1"

	"example.com/netop/plugin"
)

const (
	sdnMulticast = networkv1.MulticastEnabledAnnotation
	ovnMulticast = "k8s.ovn.org/multicast-enabled"
)

func (r *run) namespaces(ctx context.Context) (namespaces, netNamespaces []*object, err error) {
	namespaces, err = r.list(ctx, coreKind("Namespace"))
	netNamespaces, netErr := r.list(ctx, sdnKind("NetNamespace"))
	return namespaces, netNamespaces, errors.Join(err, netErr)
}

func multicastToOVN(ctx context.Context, r *run) error {
	namespaces, sources, err := r.namespaces(ctx)
	if err != nil {
		return err
	}
	targets := byName(namespaces)
	for _, source := range sources {
		if target := targets[source.Name]; source.Annotations[sdnMulticast] == "true" && target != nil && target.Annotations[ovnMulticast] != "true" {
			r.convert(source, "turns multicast on for "+target.String(), func() error {
				return change{annotations: map[string]*string{ovnMulticast: new("true")}}.write(ctx, r.Writer, target)
			})
		}
	}
	return nil
}

func multicastToSDN(ctx context.Context, r *run) error {
	sources, netNamespaces, err := r.namespaces(ctx)
	if err != nil {
		return err
	}
	targets := byName(netNamespaces)
	for _, source := range sources {
		switch target := targets[source.Name]; {
		case source.Annotations[ovnMulticast] != "true" || source.DeletionTimestamp != nil:
		case target == nil:
			r.owe(source, plugin.Waiting, "turns multicast on for its NetNamespace, once OpenShiftSDN has made that")
		case target.Annotations[sdnMulticast] == "true" || r.convert(source, "turns multicast on for "+target.String(), func() error {
			return change{annotations: map[string]*string{sdnMulticast: new("true")}}.write(ctx, r.Writer, target)
		}):
			r.clear(ctx, source, "multicast annotation", change{annotations: map[string]*string{ovnMulticast: nil}})
		}
	}
	return nil
}
