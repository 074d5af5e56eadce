// Package release installs and updates a cluster from signed release payloads,
// and reports on a ClusterVersion, as OpenShift's cluster version operator does.
//
// An [Operator] starts from a local payload, which also says whose signatures
// to trust. When spec.desiredUpdate names another release it verifies the
// image, fetches it, checks the preconditions, and applies the manifests run
// level by run level, waiting for each ClusterOperator. Until a release has
// passed all checks nothing of it is applied, and the one accepted before is
// still reconciled.
//
// Importing example.com/netop does not link this package. See docs/release.md.
package release
