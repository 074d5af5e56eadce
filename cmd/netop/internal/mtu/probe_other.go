//go:build !linux

package mtu

import "errors"

// Probe needs Linux's routing table.
func Probe() (int, error) { return 0, errors.New("probe-mtu runs only on Linux") }
