// Package status works out the network operator's conditions and version from
// its failures and workloads, and publishes them.
//
// An operator has a [Manager], from which an embedder reads the conditions and
// to which it reports failures of its own. Without an operator, make one with
// [New] and call [Manager.Sync]. [Inspect] and [Published] read what another
// process's manager has published.
package status
