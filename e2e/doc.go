// Package e2e tests the harness's real nodes, and netop on them. It needs root:
//
//	NETOP_E2E=1 go test -exec 'sudo -E' -timeout 90m ./e2e -ginkgo.timeout 90m
//
// The suite builds netop's image from the checkout, and runs the operator from it as a pod. Its
// ServiceAccount is bound to cluster-admin, as in OpenShift; each operand has only the rights that netop
// renders. -ginkgo.label-filter picks harness, bridge, example, catalog, ovn, hosted, nspolicy, takeover or releases.
//
// # OVN-Kubernetes and Multus
//
// No package has these. Without them their stories are skipped, the network is a plain bridge, and an idle process
// stands in for kube-rbac-proxy. To use them, set NETOP_OPERANDS to a folder with these programs, built for Debian 13:
//
//   - ovnkube, ovnkube-identity and ovn-k8s-cni-overlay, from OVN-Kubernetes 1.3
//   - ovn/, which is OVN 25.09 or later as installed below /: usr/bin/ovn-northd, usr/share/ovn and so on
//   - multus, multus-daemon, multus-shim and passthru, from OpenShift's Multus
//   - webhook, which is Multus's admission controller
//   - network-metrics, which is OpenShift's network metrics daemon
//   - kube-rbac-proxy and kubectl
//
// Scripts stand in for HyperShift's token minter and konnectivity proxy, and for the whereabouts,
// bond, route-override and egress-router plugins. The console plugin is nginx with no pages.
//
// # Other releases, and upstream's operator
//
// The label releases installs each release for which a variable such as NETOP_OPERANDS_4_20 names a folder of the same
// kind. The label takeover needs NETOP_UPSTREAM, a folder with upstream's cluster-network-operator 4.22 and its bindata.
package e2e
