package commit

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/internal/limit"
)

// checkLeftovers comes before a prune, which spends requests on each entry of an inventory that the cluster's administrator can write.
func (c *Committer) checkLeftovers(l listing) error {
	leftovers, elsewhere := sets.New(l.stored...).Delete(l.wanted...), 0
	for ref := range leftovers {
		if ref.Cluster != "" {
			elsewhere++
		}
	}
	return cmp.Or(
		limit.Check(elsewhere, limit.ManagementLeftovers, "objects to prune in the annotation relatedClusterObjects of ClusterOperator/network"),
		limit.Check(len(leftovers)-elsewhere, c.env.Limits().Leftovers, "objects to prune in status.relatedObjects of ClusterOperator/network"))
}
