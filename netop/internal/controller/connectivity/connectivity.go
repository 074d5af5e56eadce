package connectivity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/limit"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/crd"
)

// Controller returns the controller "connectivity".
func Controller() control.Controller {
	return control.Controller{Name: "connectivity", New: control.Stateless(sync)}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	network, err := kube.Find[operv1.Network](ctx, env.Guest, "", marks.Singleton, watchcache.SpecChanges())
	if network == nil || network.Spec.ManagementState != operv1.Managed {
		return 0, err
	}
	if settled, err := isSettled(ctx, env.Guest); !settled {
		return 0, err
	}
	if err := ensureAPI(ctx, env); err != nil {
		return 0, err
	}
	if off, err := isTurnedOff(network.Spec.UnsupportedConfigOverrides.Raw); err != nil {
		return 0, err
	} else if off {
		return 0, deleteAllChecks(ctx, env.Guest)
	}

	sources, err := findSources(ctx, env.Guest)
	if err != nil {
		return 0, err
	}
	var targets []target
	if len(sources) > 0 {
		if targets, err = findTargets(ctx, env); err != nil {
			return 0, err
		}
	}
	if err := limit.Check(len(sources)*len(targets), env.Limits().ConnectivityChecks, "connectivity checks (network-check-source pods times their targets)"); err != nil {
		return 0, err
	}
	again, err := keepChecks(ctx, env, wantedChecks(sources, targets))
	return again, errors.Join(err, report(ctx, env, len(sources) > 0))
}

// isSettled is false during an install or upgrade, when targets come and go by design.
func isSettled(ctx context.Context, reader client.Reader) (bool, error) {
	version, err := kube.Find[configv1.ClusterVersion](ctx, reader, "", "version")
	if version == nil || len(version.Status.History) == 0 {
		return false, err
	}
	newest := version.Status.History[0]
	return newest.Version == version.Status.Desired.Version && newest.State == configv1.CompletedUpdate, nil
}

// ensureAPI never updates the CRD: the API server operators create it too.
func ensureAPI(ctx context.Context, env *control.Env) error {
	existing := kube.Metadata(kube.CRDKind(), "", "podnetworkconnectivitychecks.controlplane.operator.openshift.io")
	if err := env.Guest.Get(ctx, client.ObjectKeyFromObject(existing), existing); !apierrors.IsNotFound(err) {
		return err
	}
	definition, err := crd.ConnectivityCheck()
	if err == nil {
		err = env.PatchObjects(ctx, env, definition)
	}
	if err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(env.Guest.Create(ctx, definition, client.FieldOwner(names.Operator)))
}

func isTurnedOff(overrides []byte) (bool, error) {
	if len(overrides) == 0 {
		return false, nil
	}
	var settings struct {
		Operator struct {
			Enable string `json:"enableConnectivityCheckController"`
		} `json:"operator"`
	}
	if err := json.Unmarshal(overrides, &settings); err != nil {
		return false, fmt.Errorf("spec.unsupportedConfigOverrides of Network.operator/cluster: %w", err)
	}
	return settings.Operator.Enable == "False", nil
}

// report needs to know only of sources, since the Service network-check-target is always a target.
func report(ctx context.Context, env *control.Env, hasSources bool) error {
	config, err := kube.Find[configv1.Network](ctx, env.Guest, "", marks.Singleton)
	if config == nil {
		return err
	}
	wanted := metav1.Condition{Type: "NetworkDiagnosticsAvailable", Status: metav1.ConditionTrue, Reason: "AsExpected"}
	if !hasSources {
		wanted.Status, wanted.Reason, wanted.Message = metav1.ConditionFalse, "NoSources", "No network-check-source pod is scheduled."
	}
	wanted.LastTransitionTime = metav1.NewTime(env.Clock.Now())
	if !meta.SetStatusCondition(&config.Status.Conditions, wanted) {
		return nil
	}
	// Network.config has no status subresource.
	return kube.Apply(ctx, env.Guest, names.FieldManager("connectivity-check-controller"), config, kube.Fields{Status: struct {
		Conditions []metav1.Condition `json:"conditions"`
	}{slices.DeleteFunc(config.Status.Conditions, func(c metav1.Condition) bool { return c.Type != wanted.Type })}})
}
