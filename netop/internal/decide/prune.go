package decide

import (
	"slices"

	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/plugin"
)

// CRDResource is that of a CustomResourceDefinition.
const CRDResource = "customresourcedefinitions"

// PermanentCRDs stay when their feature is turned off, as upstream's do.
func PermanentCRDs() []string {
	return []string{"frrconfigurations.frrk8s.metallb.io", "routeadvertisements.k8s.ovn.org", "vteps.k8s.ovn.org"}
}

// Prune is what becomes of an object that is no longer rendered. The zero value deletes it.
type Prune struct {
	// Forget, if set, is why it is left in place for good.
	Forget string
	// AfterRollout keeps it until the release's version is reached, and OnceEmpty keeps a namespace while it has users' objects.
	AfterRollout, OnceEmpty bool
}

// Prunes has the [Prune] of any entry of the inventory.
type Prunes struct {
	converter plugin.Converter
	migrating bool
	live      bool
}

func (o Options) prunes(spec *operv1.NetworkSpec, live bool) Prunes {
	return Prunes{converter: ptr.Deref(o.Plugin, plugin.Plugin{}).Converter, live: live, migrating: live || config.MigrationTarget(spec) != ""}
}

// Of leaves it to the applier to keep a CRD that has custom resources.
func (p Prunes) Of(ref apply.Ref) Prune {
	namespace := ref.Group == "" && ref.Resource == "namespaces"
	switch {
	// It is only a copy of the spec. Outside an offline migration its CRD goes in the same pass, and takes it along.
	case p.migrating && !p.live && ref.Group == networkv1.GroupName && ref.Resource == "clusternetworks":
	case p.converter != nil && ref.Group == p.converter.Group():
		return Prune{Forget: "it may hold users' settings, and goes with its CRD"}
	case p.migrating && namespace:
		return Prune{Forget: "its deletion would hang while the network is down"}
	case ref.Group == operv1.GroupName && ref.Resource == "networks":
		return Prune{Forget: "it is the operator's configuration"}
	case ref.Resource == CRDResource && slices.Contains(PermanentCRDs(), ref.Name):
		return Prune{Forget: "it holds users' configuration"}
	}
	return Prune{AfterRollout: ref.Group == rbacv1.GroupName, OnceEmpty: namespace}
}
