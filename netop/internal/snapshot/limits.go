package snapshot

import (
	"cmp"
	"context"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/limit"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// checkSpecs comes before the specs are judged.
func (r *Reader) checkSpecs(s *decide.Snapshot) error {
	proposal, stored := ptr.Deref(s.Proposal, decide.Proposal{}), ptr.Deref(s.Cluster, configv1.Network{})
	operator := cmp.Or(proposal.Operator, &s.Operator.Spec)
	return cmp.Or(
		limit.Check(len(operator.AdditionalNetworks), r.Limits().AdditionalNetworks, "entries in spec.additionalNetworks of Network.operator/cluster"),
		r.CheckClusterSpec(cmp.Or(proposal.Cluster, &stored.Spec)),
		r.CheckRanges(operator, "Network.operator/cluster"),
		r.CheckRanges(cmp.Or(s.Record.Spec, &operv1.NetworkSpec{}), "ConfigMap "+names.OperatorNamespace+"/"+names.Record))
}

// checkSystemNamespaces bounds an argument of the admission controller, which may run in the management cluster.
func (r *Reader) checkSystemNamespaces(_ context.Context, in *render.Input) error {
	return limit.Check(len(in.Cluster.SystemNamespaces), r.Limits().SystemNamespaces, "namespaces with the annotation workload.openshift.io/allowed")
}
