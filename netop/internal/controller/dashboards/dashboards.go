package dashboards

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/output"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

const dataKey = "dashboard.json"

// Controller returns the controller "dashboards".
func Controller() control.Controller {
	return control.Controller{Name: "dashboards", Source: status.SourceDashboards, Reason: "DashboardError", New: control.Stateless(sync)}
}

func sync(ctx context.Context, env *control.Env) (time.Duration, error) {
	network, err := kube.Find[operv1.Network](ctx, env.Guest, "", marks.Singleton, watchcache.SpecChanges())
	if err != nil {
		return 0, err
	}
	var published corev1.ConfigMapList
	if err := env.Guest.List(ctx, &published, client.InNamespace(marks.ManagedConfigNamespace), consoleLabel(), output.DigestOnly(dataKey)); err != nil {
		return 0, err
	}
	err = publish(ctx, env, published.Items, "grafana-dashboard-network-stats", networkStats())
	if network != nil && network.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		err = errors.Join(err, publish(ctx, env, published.Items, "grafana-dashboard-ovn-health", ovnHealth()))
	}
	return 0, err
}

func consoleLabel() client.MatchingLabels {
	return client.MatchingLabels{"console.openshift.io/dashboard": "true"}
}

func publish(ctx context.Context, env *control.Env, published []corev1.ConfigMap, name string, board dashboard) error {
	text, err := json.Marshal(board)
	if err != nil {
		return err
	}
	patched, err := output.Patched(ctx, env, core.ConfigMap(name, marks.ManagedConfigNamespace).WithLabels(consoleLabel()).WithData(map[string]string{dataKey: string(text)}))
	if err != nil {
		return err
	}
	wanted, _, _ := unstructured.NestedString(patched[0].Object, "data", dataKey)
	if slices.ContainsFunc(published, func(other corev1.ConfigMap) bool {
		return other.Name == name && output.DigestAt(&other, dataKey) == output.DigestOf(wanted) && output.HasMetadata(&other, patched[0])
	}) {
		return nil
	}
	return output.Apply(ctx, env.Guest, names.FieldManager("dashboards"), patched[0])
}
