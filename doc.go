// Package example is the root of the netop module, and holds only this map.
//
//	netop            the operator: New, Start, Reconcile, Plan, Render, Apply, StatusManager
//	netop/config     merge, validate and default a spec, and judge a change (pure)
//	netop/render     the input of rendering, and components (pure)
//	netop/apply      staged server-side apply that skips unchanged objects; diff; prune
//	netop/status     conditions, workload tracking and versions
//	netop/fleet      many operators in one process, divided between replicas by Leases
//	envtest          a real kube-apiserver and etcd, shaped like OpenShift
//	cmd/netop        the drop-in operator, and the administrator's commands
//	examples         small programs that use only the public API
package example
