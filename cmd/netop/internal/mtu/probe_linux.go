package mtu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// largest is the most that the operator accepts.
const largest = 65536

// Probe returns the smallest MTU among the links of all default routes.
func Probe() (int, error) {
	indexes, err := defaultLinks()
	if err != nil {
		return 0, err
	}
	if len(indexes) == 0 {
		return 0, errors.New("the node has no default route; add one, or set the MTU in Network.operator/cluster")
	}
	var mtus []int
	for _, index := range indexes {
		link, err := netlink.LinkByIndex(index)
		if err != nil {
			return 0, fmt.Errorf("reading link %d of a default route: %w", index, err)
		}
		if mtu := link.Attrs().MTU; 0 < mtu && mtu <= largest {
			mtus = append(mtus, mtu)
		}
	}
	if len(mtus) == 0 {
		return 0, fmt.Errorf("no link of a default route has an MTU of at most %d", largest)
	}
	return slices.Min(mtus), nil
}

func defaultLinks() (indexes []int, _ error) {
	for _, family := range []int{netlink.FAMILY_V4, netlink.FAMILY_V6} {
		routes, err := netlink.RouteList(nil, family)
		if err != nil {
			return nil, fmt.Errorf("listing the routes: %w", err)
		}
		for _, route := range routes {
			// Blackhole and unreachable routes carry no traffic.
			if route.Type != unix.RTN_UNICAST || !isDefault(route) {
				continue
			}
			if len(route.MultiPath) == 0 {
				indexes = append(indexes, route.LinkIndex)
			}
			for _, hop := range route.MultiPath {
				indexes = append(indexes, hop.LinkIndex)
			}
		}
	}
	return indexes, nil
}

func isDefault(route netlink.Route) bool {
	if route.Dst == nil {
		return true
	}
	prefixLength, _ := route.Dst.Mask.Size()
	return prefixLength == 0
}
