// Package connectivity tells each network-check-source pod what to dial, with
// one PodNetworkConnectivityCheck for each target.
//
// A check is named network-check-source-NODE-to-TARGET, in openshift-network-diagnostics,
// and "netop check-endpoints" carries it out. Node names lose their domain, unless they are
// IP addresses or would collide. The targets are:
//
//   - the Service network-check-target by name, and each of its ready endpoints;
//   - each cluster IP of default/kubernetes;
//   - the external and the internal API URL of Infrastructure/cluster;
//   - unless hosted, the Services openshift-kube-apiserver/apiserver and
//     openshift-apiserver/api, and each of their ready endpoints.
//
// An endpoint that stops being ready keeps its check, so that the outage of a node that is
// cut off is recorded. The condition NetworkDiagnosticsAvailable of Network.config is True,
// or False with NoSources.
//
// The controller works only while the operator is Managed and no install or upgrade is
// under way. It deletes only the checks that it made. This setting of Network.operator
// deletes all checks:
//
//	spec:
//	  unsupportedConfigOverrides:
//	    operator: {enableConnectivityCheckController: "False"}
package connectivity
