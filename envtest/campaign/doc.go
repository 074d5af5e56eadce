// Package campaign finds what an operator gets wrong when it crashes, loses a response or reads a stale cache.
//
// [Run] takes a [Scenario], plays it once undisturbed and then under faults, and returns
// the shortest sequence of faults that it finds to break an invariant or to change the outcome.
// To find that, it tries each fault of a failed play alone, and then does without one at a time.
// [Replay] plays such a sequence again. examples/harness uses it to find a planted fault.
//
// An operator counts as quiet after 250 ms without a request, so one that acts later needs a [Step.Settled] that waits
// for it. A step that never ends costs [Scenario.Timeout] in each play that fails, whereas a broken invariant fails at once.
// A seed fixes which faults strike, but not the order of concurrent requests.
//
// A [Player] plays one step at a time under a [Disturbance] of the test's choice. That
// suits a scenario that is too dear to play often, or that spans several clusters.
package campaign
