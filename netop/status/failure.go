package status

import "fmt"

// Source is a part of the operator that can fail. It holds one failure at a time.
type Source string

// The built-in sources, in the order in which Degraded prefers them. An
// embedder's own come after these, by name.
const (
	SourcePanic          Source = "Panic"
	SourceClusterConfig  Source = "ClusterConfig"
	SourceMainPass       Source = "MainPass"
	SourceProxy          Source = "Proxy"
	SourceCAInjector     Source = "CAInjector"
	SourceMachineConfig  Source = "MachineConfig"
	SourcePKI            Source = "PKI"
	SourceEgressRouter   Source = "EgressRouter"
	SourceRolloutHung    Source = "RolloutHung"
	SourceCrashingPods   Source = "CrashingPods"
	SourceAbsentPods     Source = "AbsentPods"
	SourceCSRSigner      Source = "CSRSigner"
	SourceInfrastructure Source = "Infrastructure"
	SourceDashboards     Source = "Dashboards"
)

// Reason is the reason of a condition, such as RolloutHung. Reasons
// are stable; messages are not.
type Reason string

// The reasons that a [Manager] gives by itself.
const (
	// Of any condition that is well, with [Operator.ByName].
	ReasonAsExpected Reason = "AsExpected"

	// Of Available.
	ReasonStartup Reason = "Startup"

	// Of Progressing. MachineConfig is one of Degraded too.
	ReasonRenderProgressing Reason = "RenderProgressing"
	ReasonMachineConfig     Reason = "MachineConfig"
	ReasonDeploying         Reason = "Deploying"

	// Of Degraded.
	ReasonNoOperConfig     Reason = "NoOperConfig"
	ReasonRolloutHung      Reason = "RolloutHung"
	ReasonCrashLoopBackOff Reason = "CrashLoopBackOff"
	ReasonNoPodsAvailable  Reason = "NoPodsAvailable"
	ReasonStatusError      Reason = "StatusError"
	ReasonInternalError    Reason = "InternalError"
)

// Error is a failure that shows on the Degraded condition. Find it with errors.As.
type Error struct {
	Reason Reason
	// Err says what is wrong, and how to put it right.
	Err error
	// Transient marks a failure that may pass by itself. It shows only once
	// its source has been failing for two minutes.
	Transient bool
}

// Error is the reason and the cause.
func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Reason, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
