// Package proxy turns the spec of Proxy/cluster into its status, and publishes
// the bundle of CAs that the cluster trusts.
//
// # The spec
//
//   - httpProxy must be an http URL, and httpsProxy an http or https one. A password in
//     either appears in no log or condition.
//   - noProxy is "*", or a comma list of lower-case domains, addresses and CIDRs. It needs
//     one of the two proxies.
//   - readinessEndpoints must answer 200 to 399 through the proxy. Each gets three tries of
//     ten seconds, a second apart.
//   - trustedCA names a ConfigMap in openshift-config with PEM certificates in
//     ca-bundle.crt. They go into openshift-config-managed/trusted-ca-bundle, before the
//     system's.
//
// # The status's noProxy
//
// It is "*" if the spec's is, and otherwise the sorted union of the following. That must
// stay the same as upstream's, since a change reboots every node.
//
//   - The spec's entries; 127.0.0.1, localhost, .svc and .cluster.local; the ranges in the
//     status of Network.config; and the machine networks in kube-system/cluster-config-v1,
//     except 0.0.0.0/0.
//   - The host of the internal API URL, unless the option ProxyInternalAPI is set.
//   - When hosted, .hypershift.local.
//   - On AWS, Azure, GCP and OpenStack, 169.254.169.254.
//   - On AWS, .ec2.internal in us-east-1, and elsewhere .REGION.compute.internal.
//   - On Azure outside the public cloud, 168.63.129.16, and on Azure Stack the ARM
//     endpoint.
//   - On GCP, metadata and metadata.google.internal, also with a final dot.
package proxy
