package infrastructure

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

// Controller returns the controller "infrastructure".
func Controller() control.Controller {
	return control.Controller{
		Name: "infrastructure", Source: status.SourceInfrastructure, Reason: "UpdateInfrastructureSpecOrStatus", New: control.Stateless(sync),
	}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, env.Guest, "", marks.Singleton)
	if infrastructure == nil {
		return 0, err
	}
	current := platformOf(infrastructure)
	if current == nil {
		return 0, nil
	}
	wanted, err := current.settled()
	if err != nil {
		return 0, control.Fault("SyncInfrastructureSpecAndStatus", fmt.Errorf("spec.platformSpec.%s of Infrastructure/cluster: %w", current.key, err))
	}

	manager := client.FieldOwner(names.FieldManager("infrastructureconfig"))
	if wanted.spec != nil && (current.spec == nil || !wanted.spec.equal(*current.spec)) {
		patch := blockPatch{path: [3]string{"spec", "platformSpec", current.key}, block: wanted.spec}
		if err := env.Guest.Patch(ctx, infrastructure, patch, manager); err != nil {
			return 0, fmt.Errorf("writing the spec of Infrastructure/cluster: %w", err)
		}
	}
	if !wanted.status.equal(current.status) {
		patch := blockPatch{path: [3]string{"status", "platformStatus", current.key}, block: wanted.status}
		if err := env.Guest.Status().Patch(ctx, infrastructure, patch, manager); err != nil {
			return 0, control.Transient("UpdateInfrastructureStatus", fmt.Errorf("writing the status of Infrastructure/cluster: %w", err))
		}
	}
	return 0, nil
}

// blockPatch merges fields into one platform's block, if the object is as it
// was read. An apply would not do: upstream applies the whole object under the
// same manager, so a smaller apply would delete the rest.
type blockPatch struct {
	path  [3]string
	block any
}

func (blockPatch) Type() types.PatchType { return types.MergePatchType }

func (p blockPatch) Data(object client.Object) ([]byte, error) {
	type fields = map[string]any
	return json.Marshal(fields{
		"metadata": fields{"resourceVersion": object.GetResourceVersion()},
		p.path[0]:  fields{p.path[1]: fields{p.path[2]: p.block}},
	})
}
