// Package example is the root of the netop module, and holds only this map.
//
//	netop            the operator: New, Start, Reconcile, Plan, Render, Apply, StatusManager
//	netop/config     merge, validate and default a spec, and judge a change (pure)
//	netop/render     the input of rendering, and components (pure)
//	netop/apply      staged server-side apply that skips unchanged objects; diff; prune
//	netop/status     conditions, workload tracking and versions
//	netop/fleet      many operators in one process, divided between replicas by Leases
//	netop/plugin     how another default network joins an operator
//	netop/sdn        OpenShiftSDN as such a plugin, with its migration
//
// These run in any controller-runtime manager, and package netop imports none of them:
//
//	netop/observe    config observers, ConfigMap and Secret copies, the cloud provider
//	netop/release    installs and updates from signed release payloads
//	netop/nspolicy   namespace network policies and isolation
//	netop/catalog    the registry servers of CatalogSources
//
// Besides the library:
//
//	envtest          a real kube-apiserver and etcd, shaped like OpenShift
//	envtest/match    Gomega matchers for conditions and rollouts
//	cmd/netop        the drop-in operator, and the administrator's commands
//	examples         small programs that use only the public API
package example
