package envtest

import (
	"context"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/machine"
)

// apiHostname is that of "api" or "api-int".
func (b blueprint) apiHostname(label string) string { return label + "." + b.name + ".example.invalid" }

// apiPort differs between the clusters whose API servers share a real node.
func (b blueprint) apiPort() int { return 6443 + b.number }

func (b blueprint) apiURL(label string) string {
	return "https://" + net.JoinHostPort(b.apiHostname(label), strconv.Itoa(b.apiPort()))
}

func (b blueprint) nodeAddresses(n int) machine.Addresses {
	return machine.Addresses{
		IPv4: netip.MustParseAddr(fmt.Sprintf("10.0.%d.%d", 1+b.number+n/250, 1+n%250)),
		IPv6: netip.MustParseAddr(fmt.Sprintf("fd00::%x:%x", 1+b.number, 1+n)),
	}
}

func (b blueprint) gateway() machine.Addresses {
	return machine.Addresses{
		IPv4: netip.MustParseAddr(fmt.Sprint("10.0.0.", 1+b.number)),
		IPv6: netip.MustParseAddr(fmt.Sprintf("fd00::%x", 1+b.number)),
	}
}

func ofFamily(addresses machine.Addresses, family corev1.IPFamily) netip.Addr {
	if family == corev1.IPv6Protocol {
		return addresses.IPv6
	}
	return addresses.IPv4
}

// podSubnets are a machine's share of the first range of each family.
func podSubnets(ranges []configv1.ClusterNetworkEntry, number int) (subnets []netip.Prefix, _ error) {
	for i, entry := range ranges {
		whole, bits := netip.MustParsePrefix(entry.CIDR).Masked(), int(entry.HostPrefix)
		if slices.ContainsFunc(subnets, func(other netip.Prefix) bool { return other.Addr().Is6() == whole.Addr().Is6() }) {
			continue
		}
		if bits < whole.Bits() || bits > whole.Addr().BitLen()-2 || big.NewInt(int64(number)).BitLen() > bits-whole.Bits() {
			return nil, fmt.Errorf("%w: Network.ClusterNetwork[%d], %s with HostPrefix %d, has no room for %d nodes", ErrInvalidOptions, i, whole, bits, number+1)
		}
		start := whole.Addr().AsSlice()
		offset := new(big.Int).Lsh(big.NewInt(int64(number)), uint(whole.Addr().BitLen()-bits))
		first, _ := netip.AddrFromSlice(offset.Add(offset, new(big.Int).SetBytes(start)).FillBytes(start))
		subnets = append(subnets, netip.PrefixFrom(first, bits))
	}
	return subnets, nil
}

// resolve is the DNS of a cluster with real nodes. It knows the API's names and the Services'.
func (r *realNodes) resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	for _, cluster := range r.site.served() {
		if name == cluster.apiHostname("api") || name == cluster.apiHostname("api-int") {
			return []netip.Addr{cluster.apiAddress().Addr()}, nil
		}
	}
	labels := strings.Split(strings.TrimSuffix(name, ".cluster.local"), ".")
	if len(labels) != 3 || labels[2] != "svc" || len(validation.IsDNS1123Subdomain(name)) > 0 || !r.started.Load() {
		return nil, nil
	}
	texts, err := serviceAddresses(ctx, r.cluster.Client, client.ObjectKey{Namespace: labels[1], Name: labels[0]})
	var addresses []netip.Addr
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses, client.IgnoreNotFound(err)
}

func serviceAddresses(ctx context.Context, c client.Client, key client.ObjectKey) (addresses []string, _ error) {
	service := &corev1.Service{}
	if err := c.Get(ctx, key, service); err != nil || service.Spec.ClusterIP != corev1.ClusterIPNone {
		return service.Spec.ClusterIPs, err
	}
	list := &discoveryv1.EndpointSliceList{}
	err := c.List(ctx, list, client.InNamespace(key.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: key.Name})
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses = append(addresses, endpoint.Addresses...)
			}
		}
	}
	return addresses, err
}
