// Package observe derives an operator's settings from the rest of the cluster.
//
// A [Controller] runs a list of [Observer] functions and stores what they
// return in spec.observedConfig of the embedder's operator object. A [Syncer]
// keeps copies of ConfigMaps and Secrets. [CloudProvider] is an observer that
// uses both.
//
// Each is a controller-runtime Runnable, and needs no network operator. Neither
// declares watches or uses the manager's cache: whatever is read is watched,
// and nothing else.
package observe
