package main

import (
	"context"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	applyapps "k8s.io/client-go/applyconfigurations/apps/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A ConfigMap with a "banner" key asks for a DaemonSet that shows that text on every
// node. The controller says in this annotation whether the text is showing yet.
const stateAnnotation = "banner.example.test/state"

// runController runs until ctx ends.
func runController(ctx context.Context, restConfig *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), configv1.Install(scheme)); err != nil {
		return err
	}
	mgr, err := manager.New(restConfig, manager.Options{
		Scheme:  scheme,
		Metrics: server.Options{BindAddress: "0"},
		// Controller names must otherwise be unique in the process, and each spec starts a manager.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	err = builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&appsv1.DaemonSet{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), banners{mgr.GetClient()}))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type banners struct{ client.Client }

func (b banners) Reconcile(ctx context.Context, request *corev1.ConfigMap) (reconcile.Result, error) {
	text, wanted := request.Data["banner"]
	if !wanted {
		return reconcile.Result{}, nil
	}
	infrastructure := &configv1.Infrastructure{}
	if err := b.Get(ctx, client.ObjectKey{Name: "cluster"}, infrastructure); err != nil {
		return reconcile.Result{}, err
	}
	set := daemonSet(request, text+" on "+string(infrastructure.Status.PlatformStatus.Type))
	if err := b.Apply(ctx, set, client.FieldOwner("banner"), client.ForceOwnership); err != nil {
		return reconcile.Result{}, err
	}
	state := "Pending"
	if rolledOut(set) {
		state = "Showing"
	}
	report := applycore.ConfigMap(request.Name, request.Namespace).WithUID(request.UID).WithAnnotations(map[string]string{stateAnnotation: state})
	return reconcile.Result{}, b.Apply(ctx, report, client.FieldOwner("banner"), client.ForceOwnership)
}

func daemonSet(owner *corev1.ConfigMap, text string) *applyapps.DaemonSetApplyConfiguration {
	labels := map[string]string{"banner": owner.Name}
	return applyapps.DaemonSet(owner.Name, owner.Namespace).
		WithOwnerReferences(applymeta.OwnerReference().
			WithAPIVersion("v1").WithKind("ConfigMap").WithName(owner.Name).WithUID(owner.UID).WithController(true)).
		WithSpec(applyapps.DaemonSetSpec().
			WithSelector(applymeta.LabelSelector().WithMatchLabels(labels)).
			WithTemplate(applycore.PodTemplateSpec().
				WithLabels(labels).
				WithSpec(applycore.PodSpec().
					WithContainers(applycore.Container().WithName("banner").WithImage("example.test/banner").WithArgs(text)))))
}

func rolledOut(set *applyapps.DaemonSetApplyConfiguration) bool {
	s := set.Status
	return ptr.Equal(s.ObservedGeneration, set.Generation) &&
		ptr.Equal(s.UpdatedNumberScheduled, s.DesiredNumberScheduled) && ptr.Equal(s.NumberAvailable, s.DesiredNumberScheduled)
}
