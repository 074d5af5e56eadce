package main

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/netop/apply"
	"example.com/netop/status"
)

const (
	namespace = "banner"
	version   = "1.0.0"
)

var theBanner = client.ObjectKey{Name: "cluster"}

//go:embed operand
var operand embed.FS

// operator is what a process is started with.
type operator struct {
	webhook webhook.Options
	// sync is [apply.Applier.Sync]. The suite plants a fault by giving another.
	sync func(*apply.Applier, context.Context, []*unstructured.Unstructured) ([]apply.Change, error)
}

// run returns when ctx ends.
func (o operator) run(ctx context.Context, restConfig *rest.Config) error {
	scheme := runtime.NewScheme()
	addBanners(scheme)
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), configv1.Install(scheme)); err != nil {
		return err
	}
	mgr, err := manager.New(restConfig, manager.Options{
		Scheme: scheme, WebhookServer: webhook.NewServer(o.webhook), Metrics: server.Options{BindAddress: "0"},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		// Controller names must otherwise be unique in the process, and the suite starts many managers.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	r, err := o.newReconciler(mgr.GetClient())
	if err != nil {
		return err
	}
	wake := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: theBanner}}
	})
	if err := errors.Join(
		builder.ControllerManagedBy(mgr).For(&Banner{}).
			WatchesMetadata(&appsv1.DaemonSet{}, wake).WatchesMetadata(&corev1.ConfigMap{}, wake).Complete(r),
		builder.WebhookManagedBy(mgr, &Banner{}).WithValidator(validator{}).Complete(),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type reconciler struct {
	operator

	client  client.Client
	applier *apply.Applier
	status  *status.Manager
}

func (o operator) newReconciler(c client.Client) (*reconciler, error) {
	state := client.ObjectKey{Namespace: namespace, Name: "applied"}
	applier, applyErr := apply.New(c, apply.Options{FieldManager: "banner", Inventory: state, Fingerprints: state})
	reporter, statusErr := status.New(status.Options{Version: version, Operator: status.Operator{
		Name:           "banner",
		RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: namespace}, {Group: "example.test", Resource: "banners", Name: theBanner.Name}},
	}})
	return &reconciler{operator: o, client: c, applier: applier, status: reporter}, errors.Join(applyErr, statusErr)
}

func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	passErr := r.pass(ctx)
	if passErr != nil {
		passErr = &status.Error{Reason: "ApplyFailed", Err: passErr, Transient: true}
	}
	r.status.Report(status.SourceMainPass, passErr)
	again, err := r.status.Sync(ctx, status.Clusters{Guest: r.client})
	if err := errors.Join(passErr, err); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *reconciler) pass(ctx context.Context) error {
	banner := &Banner{}
	if err := r.client.Get(ctx, theBanner, banner); apierrors.IsNotFound(err) {
		r.status.SetPass(status.Pass{Waiting: "There is no Banner"})
		return nil
	} else if err != nil {
		return err
	}
	objects, err := render(banner.Spec.Text)
	if err != nil {
		return err
	}
	if _, err := r.sync(r.applier, ctx, objects); err != nil {
		return err
	}
	r.status.SetPass(status.Pass{Workloads: status.WorkloadsOf(objects)})
	if banner.Status.ObservedGeneration == banner.Generation {
		return nil
	}
	observed := *banner
	observed.Status.ObservedGeneration = banner.Generation
	return r.client.Status().Patch(ctx, &observed, client.MergeFrom(banner))
}

func render(text string) ([]*unstructured.Unstructured, error) {
	objects, err := apply.Load(operand)
	if err != nil {
		return nil, err
	}
	configMap, daemonSet := objects[0], objects[1]
	configMap.SetName(fmt.Sprintf("text-%.4x", sha256.Sum256([]byte(text))))
	volume := map[string]any{"name": "text", "configMap": map[string]any{"name": configMap.GetName()}}
	return objects, errors.Join(
		unstructured.SetNestedField(configMap.Object, text, "data", "text"),
		unstructured.SetNestedSlice(daemonSet.Object, []any{volume}, "spec", "template", "spec", "volumes"))
}
