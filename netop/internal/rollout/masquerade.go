package rollout

import (
	"fmt"
	"net/netip"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// MasqueradeAnnotation holds a cluster's [Masquerade] defaults, on the node DaemonSet.
const MasqueradeAnnotation = "networkoperator.openshift.io/default-masquerade-network-cidrs"

// Masquerade is the masquerade subnets of a spec that names none. Empty: those built into ovnkube.
type Masquerade struct{ IPv4, IPv6 string }

// String is the value of [MasqueradeAnnotation].
func (m Masquerade) String() string { return strings.Trim(m.IPv4+","+m.IPv6, ",") }

// DefaultMasquerade returns the subnets that the cluster was installed with, so
// that a newer default never renumbers running nodes.
func DefaultMasquerade(node *appsv1.DaemonSet) (Masquerade, error) {
	if node == nil {
		return Masquerade{IPv4: "169.254.0.0/17", IPv6: "fd69::/112"}, nil
	}
	var m Masquerade
	for _, cidr := range strings.FieldsFunc(node.Annotations[MasqueradeAnnotation], func(r rune) bool { return r == ',' || r == ' ' }) {
		prefix, err := netip.ParsePrefix(cidr)
		switch {
		case err != nil:
			return Masquerade{}, fmt.Errorf("annotation %s of DaemonSet %s: %q is not a CIDR", MasqueradeAnnotation, node.Name, cidr)
		case prefix.Addr().Is4():
			m.IPv4 = cidr
		default:
			m.IPv6 = cidr
		}
	}
	return m, nil
}
