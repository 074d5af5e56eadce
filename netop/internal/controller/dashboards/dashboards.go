// Package dashboards publishes the networking dashboards of the OpenShift console.
package dashboards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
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
	err = publish(ctx, env.Guest, published.Items, "grafana-dashboard-network-stats", networkStats())
	if network != nil && network.Spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		err = errors.Join(err, publish(ctx, env.Guest, published.Items, "grafana-dashboard-ovn-health", ovnHealth()))
	}
	return 0, err
}

func consoleLabel() client.MatchingLabels {
	return client.MatchingLabels{"console.openshift.io/dashboard": "true"}
}

func publish(ctx context.Context, c client.Client, published []corev1.ConfigMap, name string, board dashboard) error {
	text, err := json.Marshal(board)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(published, func(other corev1.ConfigMap) bool {
		return other.Name == name && output.DigestAt(&other, dataKey) == output.DigestOf(string(text))
	}) {
		return nil
	}
	configMap := core.ConfigMap(name, marks.ManagedConfigNamespace).WithLabels(consoleLabel()).WithData(map[string]string{dataKey: string(text)})
	if err := c.Apply(ctx, configMap, client.FieldOwner(names.FieldManager("dashboards")), client.ForceOwnership); err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", kube.Key(marks.ManagedConfigNamespace, name), err)
	}
	return nil
}
