// Package config decides whether a cluster's network configuration can be used, and fills in its defaults.
//
// [Resolve] does the whole job: it merges the cluster's Network.config spec into the operator's spec, corrects letter
// case, validates, applies defaults and checks that the change from the last applied spec is safe. [ValidateCluster],
// [Merge] and [Validate] are its first steps, for callers that run them at different times, and [NeedsHostMTU] says
// whether the nodes' MTU has to be found out first.
//
// Every function is pure: it needs no cluster and never modifies its arguments. A nil spec counts as an empty one.
// Every error is an [*Error], which lists all the problems found.
package config
