package build

import (
	"example.com/internal/dialect"
	"example.com/netop/render"
)

// Dialect is the row of the input's release.
func Dialect(in *render.Input) dialect.Dialect { return dialect.Of(in.Release.Version) }

// If returns the objects, or none.
func If(wanted bool, objects ...any) []any {
	if !wanted {
		return nil
	}
	return objects
}

// Policies returns NetworkPolicies in the releases that isolate the operands, and otherwise none.
func Policies(in *render.Input, policies ...any) []any {
	return If(Dialect(in).NetworkPolicies, policies...)
}

// OwnAccount is the ServiceAccount of a pod that needs no rights. The default one is
// spelt out, since the API server keeps the account of a pod template that stops naming any.
func OwnAccount(in *render.Input, name string) string {
	if Dialect(in).OwnAccounts {
		return name
	}
	return "default"
}
