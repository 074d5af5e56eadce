// Package observability installs the Network Observability operator, and has it collect flows.
// It does so once: from then on both are the administrator's to change or remove.
//
// It runs from 5.0, with the gate NetworkObservabilityInstall, and creates a
// ClusterExtension and then FlowCollector/cluster. It does nothing if
// networkObservability.installationPolicy of Network.config is NoAction. If that is unset,
// it leaves out a single node, and a cluster where someone else installed the operator.
//
// The condition NetworkObservabilityDeployed of Network.operator has the outcome. A failure
// never makes the network Degraded.
package observability
