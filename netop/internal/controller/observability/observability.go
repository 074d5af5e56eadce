package observability

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/dialect"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
)

const (
	manager   = "cno-observability-controller"
	condition = "NetworkObservabilityDeployed"
)

// Controller returns the controller "observability". The network works without it, so it never makes the operator Degraded.
func Controller() control.Controller {
	return control.Controller{Name: "observability", New: control.Stateless(sync)}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	if !dialect.Of(env.Release.Version).Has(dialect.NetworkObservabilityInstall) {
		return 0, nil
	}
	if gates, err := env.FeatureGates(ctx); !slices.Contains(gates, dialect.NetworkObservabilityInstall) {
		return 0, err
	}
	network, err := kube.Find[operv1.Network](ctx, env.Guest, "", marks.Singleton)
	if network == nil || network.Spec.ManagementState == operv1.Unmanaged || reported(network).Status == operv1.ConditionTrue {
		return 0, err
	}
	policy, err := policyOf(ctx, env)
	if err != nil || policy == configv1.NetworkObservabilityNoAction {
		return 0, err
	}
	switch done, err := install(ctx, env, policy == configv1.NetworkObservabilityInstallAndEnable); {
	case err != nil:
		return 0, errors.Join(err, report(ctx, env, network, operv1.ConditionFalse, "DeploymentFailed", err.Error()))
	case done:
		return 0, report(ctx, env, network, operv1.ConditionTrue, "DeploymentComplete", "Network Observability is installed")
	}
	return 0, nil
}

// policyOf is empty where the installation is only the default. A single node has no room for that.
func policyOf(ctx context.Context, env *control.Env) (configv1.NetworkObservabilityInstallationPolicy, error) {
	cluster, err := kube.Find[configv1.Network](ctx, env.Guest, "", marks.Singleton, watchcache.SpecChanges())
	if cluster == nil {
		return configv1.NetworkObservabilityNoAction, err
	}
	if policy := cluster.Spec.NetworkObservability.InstallationPolicy; policy != "" {
		return policy, nil
	}
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, env.Guest, "", marks.Singleton)
	if infrastructure == nil || infrastructure.Status.ControlPlaneTopology == configv1.SingleReplicaTopologyMode {
		return configv1.NetworkObservabilityNoAction, err
	}
	return "", nil
}

// install takes the next step. An operator that someone else installed gets a collector only if that was asked for.
func install(ctx context.Context, env *control.Env, asked bool) (done bool, err error) {
	api := kube.Metadata(kube.CRDKind(), "", "flowcollectors.flows.netobserv.io")
	apiErr := env.Guest.Get(ctx, client.ObjectKeyFromObject(api), api)
	extension, extensionErr := read(ctx, env, extensionAPI, "ClusterExtension", operator)
	if err := errors.Join(client.IgnoreNotFound(apiErr), kube.IgnoreMissing(extensionErr)); err != nil {
		return false, err
	}
	ours, served := extensionErr == nil, apiErr == nil
	switch {
	case ours:
		if installed, err := isInstalled(extension); !installed {
			return false, err
		}
	case meta.IsNoMatchError(extensionErr) && !served:
		return false, errors.New("the cluster has no API ClusterExtension, with which the operator is installed")
	case !served:
		return false, apply(ctx, env, installer()...)
	}
	if _, err := read(ctx, env, collectorAPI, "FlowCollector", marks.Singleton); client.IgnoreNotFound(err) != nil || err == nil {
		return err == nil, err
	}
	if !ours && !asked {
		return false, nil
	}
	return true, apply(ctx, env, collector()...)
}

func read(ctx context.Context, env *control.Env, apiVersion, kind, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind))
	return object, env.Guest.Get(ctx, client.ObjectKey{Name: name}, object)
}

func isInstalled(extension *unstructured.Unstructured) (bool, error) {
	var typed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(extension.Object, &typed)
	if installed := meta.FindStatusCondition(typed.Status.Conditions, "Installed"); installed != nil && installed.Status == metav1.ConditionFalse {
		return false, fmt.Errorf("ClusterExtension %s is not installed: %s: %s", operator, installed.Reason, installed.Message)
	}
	return meta.IsStatusConditionTrue(typed.Status.Conditions, "Installed"), err
}

func apply(ctx context.Context, env *control.Env, objects ...any) error {
	patched, err := output.Patched(ctx, env, objects...)
	for _, object := range patched {
		if err == nil {
			err = output.Apply(ctx, env.Guest, manager, object)
		}
	}
	return err
}

func reported(network *operv1.Network) operv1.OperatorCondition {
	for _, current := range network.Status.Conditions {
		if current.Type == condition {
			return current
		}
	}
	return operv1.OperatorCondition{}
}

func report(ctx context.Context, env *control.Env, network *operv1.Network, status operv1.ConditionStatus, reason, message string) error {
	current := reported(network)
	wanted := operv1.OperatorCondition{Type: condition, Status: status, Reason: reason, Message: message, LastTransitionTime: current.LastTransitionTime}
	if wanted == current {
		return nil
	}
	if status != current.Status {
		wanted.LastTransitionTime = metav1.NewTime(env.Clock.Now())
	}
	return kube.ApplyStatus(ctx, env.Guest, manager, network, kube.Fields{Status: struct {
		Conditions []operv1.OperatorCondition `json:"conditions"`
	}{[]operv1.OperatorCondition{wanted}}})
}
