package rollout

import (
	"fmt"
	"net/netip"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/internal/names"
)

// MasqueradeAnnotation holds a cluster's [Masquerade] defaults, on the node DaemonSet.
const MasqueradeAnnotation = "networkoperator.openshift.io/default-masquerade-network-cidrs"

// Masquerade is the masquerade subnets of a spec that names none. Empty: those built into ovnkube.
type Masquerade struct{ IPv4, IPv6 string }

// String is the value of [MasqueradeAnnotation].
func (m Masquerade) String() string { return strings.Trim(m.IPv4+","+m.IPv6, ",") }

func newClustersMasquerade() Masquerade {
	return Masquerade{IPv4: "169.254.0.0/17", IPv6: "fd69::/112"}
}

// DefaultMasquerade returns the subnets that the cluster was installed with, so
// that a newer default never renumbers running nodes.
func DefaultMasquerade(live *Live) (Masquerade, error) {
	var value string
	switch {
	case live.DefaultMasquerade != nil:
		value = *live.DefaultMasquerade
	case live.Node != nil:
		value = live.Node.Annotations[MasqueradeAnnotation]
	default:
		return newClustersMasquerade(), nil
	}
	var m Masquerade
	for _, cidr := range strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' }) {
		prefix, err := netip.ParsePrefix(cidr)
		switch {
		case err != nil:
			return Masquerade{}, fmt.Errorf("annotation %s of DaemonSet %s: %q is not a CIDR", MasqueradeAnnotation, names.OVNNode, cidr)
		case prefix.Addr().Is4():
			m.IPv4 = cidr
		default:
			m.IPv6 = cidr
		}
	}
	return m, nil
}

// RecallMasquerade returns the value that [MasqueradeAnnotation] has, or had before it or
// its DaemonSet was lost. noted is an earlier result, or nil. gateway is the spec's, and may be nil.
func RecallMasquerade(live *Live, gateway *operv1.GatewayConfig, noted *string) *string {
	var pods *corev1.PodSpec
	switch {
	case live.Node != nil && live.Node.Annotations[MasqueradeAnnotation] != "":
		return new(live.Node.Annotations[MasqueradeAnnotation])
	case live.Node != nil:
		pods = &live.Node.Spec.Template.Spec
	case live.ControlPlane != nil:
		pods = &live.ControlPlane.Spec.Template.Spec
	}
	running, shown := masqueradeFlags(pods)
	usual, asked := newClustersMasquerade(), ptr.Deref(gateway, operv1.GatewayConfig{})
	switch {
	case shown && running == Masquerade{}:
		return new("")
	case noted != nil:
		return noted
	case !shown && live.Node == nil:
		return new(usual.String())
	// A flag may come from the spec instead, but the defaults always come as a pair.
	case running.IPv4 != "" && running.IPv6 != "" && (running.IPv4 == usual.IPv4 && asked.IPv4.InternalMasqueradeSubnet != usual.IPv4 ||
		running.IPv6 == usual.IPv6 && asked.IPv6.InternalMasqueradeSubnet != usual.IPv6):
		return new(usual.String())
	}
	return new("")
}

// masqueradeFlags shows nothing of upstream's pods, whose flags are in a script.
func masqueradeFlags(pods *corev1.PodSpec) (flags Masquerade, shown bool) {
	for _, container := range ptr.Deref(pods, corev1.PodSpec{}).Containers {
		for _, arg := range container.Args {
			switch name, value, _ := strings.Cut(arg, "="); name {
			case "--config-file":
				shown = true
			case "--gateway-v4-masquerade-subnet":
				flags.IPv4 = value
			case "--gateway-v6-masquerade-subnet":
				flags.IPv6 = value
			}
		}
	}
	return flags, shown
}
