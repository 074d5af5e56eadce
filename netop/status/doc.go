// Package status works out an OpenShift operator's conditions and version from
// its failures and workloads, and publishes them.
//
// Make a [Manager] with [New], tell it what each pass did, and call
// [Manager.Sync]. Any operator can: all it needs is a ClusterOperator's name and a
// version. [Inspect] and [Published] read what another process's manager has published.
package status
