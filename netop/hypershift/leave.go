package hypershift

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/apply"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/names"
)

const (
	// stockOperator is HyperShift's own Deployment of the network operator.
	stockOperator = "cluster-network-operator"
	// stoppedAnnotation has the replicas that it had before the cut-over.
	stoppedAnnotation = "networkoperator.openshift.io/stopped-replicas"

	guestLimit = 10 * time.Second
)

// stopStockOperator makes that give up the Lease. If HyperShift scales it up again it stands by, and is left alone.
func (h *host) stopStockOperator(ctx context.Context, namespace string) error {
	return h.editStockOperator(ctx, namespace, func(stock *appsv1.Deployment) bool {
		replicas := ptr.Deref(stock.Spec.Replicas, 1)
		metav1.SetMetaDataAnnotation(&stock.ObjectMeta, stoppedAnnotation, strconv.Itoa(int(replicas)))
		stock.Spec.Replicas = new(int32(0))
		return replicas > 0
	})
}

func (h *host) editStockOperator(ctx context.Context, namespace string, edit func(*appsv1.Deployment) (changed bool)) error {
	stock, err := kube.Find[appsv1.Deployment](ctx, h.live, namespace, stockOperator)
	if stock == nil {
		return err
	}
	patch := client.MergeFromWithOptions(stock.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !edit(stock) {
		return nil
	}
	if err := h.live.Patch(ctx, stock, patch, client.FieldOwner(fieldManager)); err != nil {
		return fmt.Errorf("scaling Deployment %s: %w", stockOperator, err)
	}
	logr.FromContextOrDiscard(ctx).Info("scaled HyperShift's own network operator", "replicas", stock.Spec.Replicas)
	return nil
}

// handBack leaves the operands, and all the state that HyperShift's own operator goes on from.
func (h *host) handBack(ctx context.Context, key client.ObjectKey) error {
	if err := h.deleteFingerprints(ctx, key.Namespace); err != nil { // they do no harm, and a guest that is down must get its operator back
		logr.FromContextOrDiscard(ctx).Error(err, "leaving the fingerprints in the guest")
	}
	if err := h.editStockOperator(ctx, key.Namespace, func(stock *appsv1.Deployment) bool {
		noted, stopped := stock.Annotations[stoppedAnnotation]
		if replicas, err := strconv.ParseInt(noted, 10, 32); err == nil && ptr.Deref(stock.Spec.Replicas, 1) == 0 {
			stock.Spec.Replicas = new(int32(replicas))
		}
		delete(stock.Annotations, stoppedAnnotation)
		return stopped
	}); err != nil {
		return err
	}
	return h.deleteSettings(ctx, key.Namespace)
}

func (h *host) deleteFingerprints(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, guestLimit)
	defer cancel()
	kubeconfig, err := h.kubeconfig(ctx, namespace)
	if err != nil {
		return err
	}
	config, _, err := h.guestConfig(kubeconfig, namespace)
	if err != nil {
		return err
	}
	guest, err := kube.Connect(config)
	if err != nil {
		return err
	}
	defer guest.Disconnect()
	for _, name := range []string{commit.ApplyOptions().Fingerprints.Name, "egress-router-fingerprints"} {
		stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.OperatorNamespace, Name: name}}
		err = errors.Join(err, client.IgnoreNotFound(guest.Delete(ctx, stored)))
	}
	return err
}

// deleteSettings comes last, since they mark what is left to do. Another fleet may have marked them since.
func (h *host) deleteSettings(ctx context.Context, namespace string) error {
	settings, err := kube.Find[corev1.ConfigMap](ctx, h.live, namespace, commit.SettingsName)
	if settings == nil {
		return err
	}
	if owner := settings.Annotations[ownerAnnotation]; owner != "" && owner != h.owner {
		return nil
	}
	return client.IgnoreNotFound(h.live.Delete(ctx, settings, client.Preconditions{ResourceVersion: &settings.ResourceVersion}))
}

// deleteOperands goes by the label, since the inventory went with the guest.
func (h *host) deleteOperands(ctx context.Context, key client.ObjectKey) error {
	// The cache may lag, and a namespace's operands belong to whichever control plane is in it.
	planes := kube.MetadataList(kube.ControlPlaneKind())
	if err := h.live.List(ctx, planes, client.InNamespace(key.Namespace)); err != nil || len(planes.Items) > 0 {
		return err
	}
	for _, name := range []string{
		"Deployment.v1.apps", "StatefulSet.v1.apps", "Service.v1.", "ConfigMap.v1.", "Secret.v1.",
		"ServiceMonitor.v1.monitoring.coreos.com", "PrometheusRule.v1.monitoring.coreos.com", "ServiceMonitor.v1.monitoring.rhobs",
	} {
		kind, _ := schema.ParseKindArg(name)
		operands := kube.MetadataList(*kind)
		if err := h.live.List(ctx, operands, client.InNamespace(key.Namespace), client.MatchingLabels{apply.SetLabel: "hosted"}); kube.IgnoreMissing(err) != nil {
			return fmt.Errorf("listing %ss: %w", kind.Kind, err)
		}
		for _, operand := range operands.Items {
			if err := h.live.Delete(ctx, kube.Metadata(*kind, key.Namespace, operand.Name), client.Preconditions{UID: &operand.UID}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting %s %s: %w", kind.Kind, operand.Name, err)
			}
		}
	}
	return h.deleteSettings(ctx, key.Namespace)
}
