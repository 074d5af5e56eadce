// Package envtest starts a real kube-apiserver and etcd that look like an
// OpenShift cluster: its CRDs, the singletons named "cluster", feature gates
// and nodes. No pod runs. A simulator rolls workloads out and answers the
// network operator's MTU prober.
package envtest
