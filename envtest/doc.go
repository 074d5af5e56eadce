// Package envtest starts a real kube-apiserver and etcd that look like an
// OpenShift cluster: its CRDs, the singletons named "cluster", feature gates
// and nodes. It suits the tests of any operator.
//
// By default no pod runs. A simulator rolls out workloads and machine config pools, and a
// test can direct each [Rollout]. A [Connection] logs the requests of the program
// under test, limits its rights and injects faults. [StartManagement] starts a
// HyperShift management cluster. Package match has Gomega matchers, and package campaign
// crashes an operator after each of its writes. The options follow the names of controller-runtime's envtest.
//
// With [Options.RealNodes], pods run and packets flow: see [Cluster.StartPod] and [Node].
//
// The servers are those that [Binary] finds. They need Linux or another Unix system.
package envtest
