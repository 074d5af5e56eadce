package snapshot

import (
	"context"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/inventory"
	"example.com/netop/internal/names"
)

// readRunning returns nil for a cluster that has no operands. live must not cache.
func readRunning(ctx context.Context, live client.Reader, options decide.Options) (*decide.Running, error) {
	refs, refsErr := inventory.Read(ctx, live)
	multus, multusErr := kube.Find[appsv1.DaemonSet](ctx, live, names.MultusNamespace, "multus")
	if err := errors.Join(refsErr, multusErr); err != nil {
		return nil, err
	}
	running := &decide.Running{Inventoried: slices.Contains(refs, apply.Ref{Resource: "configmaps", Namespace: names.OperatorNamespace, Name: names.Record})}
	if multus != nil || running.Inventoried {
		running.Multus = new(multus != nil || slices.Contains(refs, apply.Ref{Group: appsv1.GroupName, Resource: "daemonsets", Namespace: names.MultusNamespace, Name: "multus"}))
	}
	for _, known := range options.Plugins() {
		if known.Recover == nil {
			continue
		}
		if restore, err := known.Recover(ctx, live); err != nil {
			return nil, err
		} else if restore != nil {
			running.Plugins = append(running.Plugins, restore)
		}
	}
	if running.Multus == nil && running.Plugins == nil {
		return nil, nil
	}
	return running, nil
}

// WasInstalled tells whether an operator has applied a spec to this cluster. live must not cache.
func WasInstalled(ctx context.Context, live client.Reader) (bool, error) {
	record, recordErr := kube.Find[corev1.ConfigMap](ctx, live, names.OperatorNamespace, names.Record)
	backup, backupErr := kube.Find[corev1.ConfigMap](ctx, live, marks.ManagedConfigNamespace, names.RecordBackup)
	if err := errors.Join(recordErr, backupErr); record != nil || backup != nil || err != nil {
		return err == nil, err
	}
	running, err := readRunning(ctx, live, decide.Options{})
	if running == nil || running.Inventoried {
		return running != nil, err
	}
	// Operands without a published status were applied by hand.
	cluster, err := kube.Find[configv1.Network](ctx, live, "", marks.Singleton)
	return cluster != nil && cluster.Status.NetworkType != "", err
}
