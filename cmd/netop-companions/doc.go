// Command netop-companions runs the controllers of the packages release, catalog, nspolicy and
// observe, and looks into releases. It is apart from netop so that the operator links none of them.
//
// Each controller has the subcommands start and manifest, which docs/companions.md shows.
// start serves /livez, /readyz and /metrics over HTTPS, to the same callers as netop does.
// A leader and a standby are ready. The metrics are leader_election_master_status,
// rest_client_requests_total, netop_companion_errors_total and those of Go and the process.
//
// The pod that manifest prints serves the Secret NAME-serving-cert, or else a self-signed
// certificate. The rights of release cover the kinds in --payload and each --later-payload,
// so an update with another kind stops with UpdatePayloadResourceForbidden until they are
// printed anew.
//
// nspolicy asks each KubeSphere Workspace for spec.networkIsolation every three minutes.
package main
