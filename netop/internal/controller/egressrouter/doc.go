// Package egressrouter runs a router pod, and defines its network, for each EgressRouter.
//
// The router owns the NetworkAttachmentDefinition egress-router-cni-nad and the Deployment
// egress-router-cni-deployment. Those names are fixed, so the oldest router of a namespace
// wins and the others are reported.
//
// Only the first of spec.addresses is used, and it needs a prefix length and a gateway. As
// with upstream, spec.networkInterface has no effect.
package egressrouter
