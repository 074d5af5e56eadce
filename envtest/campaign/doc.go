// Package campaign finds what an operator gets wrong when it crashes, loses a response or reads a stale cache.
//
// [Run] takes a [Scenario], plays it once undisturbed and then under faults, and returns
// the shortest sequence of faults that it finds to break an invariant or to change the outcome.
//
// A [Player] plays one step at a time under a [Disturbance] of the test's choice. That
// suits a scenario that is too dear to play often, or that spans several clusters.
package campaign
