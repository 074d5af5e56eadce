package pass

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

const (
	recordName = "applied-cluster"
	recordKey  = "applied"
)

// record is the spec that was last applied, against which a change is judged.
type record struct {
	// Both are nil before the first install.
	spec   *operv1.NetworkSpec
	stored *corev1.ConfigMap
}

func readRecord(ctx context.Context, cluster control.Cluster) (record, error) {
	// A record wrongly taken for absent would switch the safety check off.
	stored, err := kube.Confirm[corev1.ConfigMap](ctx, cluster.Client, cluster.Live, names.OperatorNamespace, recordName)
	if stored == nil {
		return record{}, err
	}
	var spec *operv1.NetworkSpec
	if err = json.Unmarshal([]byte(stored.Data[recordKey]), &spec); err == nil && spec == nil {
		err = errors.New("it is null")
	}
	if err != nil {
		return record{}, control.Fault("InternalError", fmt.Errorf("key %q of ConfigMap %s/%s is not the JSON of a spec (%w), so no change can be checked for safety. "+
			"Restore it; or, if Network.operator/cluster describes the running network, delete the ConfigMap", recordKey, names.OperatorNamespace, recordName, err))
	}
	return record{spec: spec, stored: stored}, nil
}

func (r record) sameType(spec *operv1.NetworkSpec) bool {
	return r.spec != nil && r.spec.DefaultNetwork.Type == spec.DefaultNetwork.Type
}

// write leaves the record without an owner, so that it outlives Network.operator.
func (r record) write(ctx context.Context, c client.Client, encoded []byte) error {
	wanted := core.ConfigMap(recordName, names.OperatorNamespace).WithData(map[string]string{recordKey: string(encoded)})
	if r.stored != nil {
		if r.stored.Data[recordKey] == string(encoded) && !ownedByOperator(r.stored) {
			return nil
		}
		wanted.WithResourceVersion(r.stored.ResourceVersion)
	}
	if err := c.Apply(ctx, wanted, client.FieldOwner(manager), client.ForceOwnership); err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", names.OperatorNamespace, recordName, err)
	}
	return nil
}

func ownedByOperator(object client.Object) bool {
	for _, owner := range object.GetOwnerReferences() {
		if owner.APIVersion == operv1.GroupVersion.String() && owner.Kind == "Network" {
			return true
		}
	}
	return false
}
