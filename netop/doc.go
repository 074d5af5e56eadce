// Package netop is OpenShift's cluster network operator as a library.
//
// [New] returns an [Operator] for one cluster. [Operator.Start] keeps the
// cluster's network installed until its context ends; [Operator.Reconcile]
// makes one pass from a loop of your own. [Render] and [Apply] are the two
// halves of a pass, for use without an operator.
//
// An operator has no process-wide state and reads no environment, so one
// process can run any number. Package fleet manages many of them.
package netop
