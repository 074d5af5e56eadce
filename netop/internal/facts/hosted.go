package facts

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/watchcache"
	"example.com/netop/render"
)

// Hosted says where a hosted cluster's control plane is.
type Hosted struct {
	Namespace, Name string
	APIServer       render.Endpoint
	Settings        render.HostedSettings
	// ControlPlane, if set, is used instead of reading the HostedControlPlane.
	ControlPlane func(context.Context) (render.ControlPlane, error)
}

// ControlPlaneKind is the kind of a HostedControlPlane.
func ControlPlaneKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "hypershift.openshift.io", Version: "v1beta1", Kind: "HostedControlPlane"}
}

func (r *Reader) hosted(ctx context.Context, in *render.Input) error {
	options := r.Options.Hosted
	if options == nil {
		return nil
	}
	read := options.ControlPlane
	if read == nil {
		read = r.controlPlane
	}
	controlPlane, err := read(ctx)
	if err != nil {
		return err
	}
	settings := options.Settings.WithDefaults()
	ca, err := configMapData(ctx, r.Management, options.Namespace, settings.CAConfigMap)
	if err != nil {
		return fmt.Errorf("in the management cluster: %w", err)
	}
	in.Hosted = &render.Hosted{
		Namespace: options.Namespace, APIServer: options.APIServer, CA: ca[settings.CAConfigMapKey], ControlPlane: controlPlane, Settings: settings,
	}
	if hasMultus(in) {
		in.Live.AdmissionController, err = r.controlPlaneDeployment(ctx, "", names.AdmissionController)
	}
	return err
}

func (r *Reader) controlPlane(ctx context.Context) (render.ControlPlane, error) {
	key := client.ObjectKey{Namespace: r.Options.Hosted.Namespace, Name: r.Options.Hosted.Name}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(ControlPlaneKind())
	err := r.Management.Get(ctx, key, object, watchcache.WakeWhen(func(before, after client.Object) bool {
		was, wasErr := controlPlaneValues(before)
		is, isErr := controlPlaneValues(after)
		return wasErr != nil || isErr != nil || !reflect.DeepEqual(was, is)
	}))
	if kube.IsMissing(err) {
		return render.ControlPlane{}, &control.Waiting{For: "HostedControlPlane " + key.String() + " in the management cluster"}
	}
	var values render.ControlPlane
	if err == nil {
		values, err = controlPlaneValues(object)
	}
	if err != nil {
		return values, fmt.Errorf("reading HostedControlPlane %s: %w", key, err)
	}
	return values, nil
}

// hostedControlPlane is the part of HyperShift's type that matters here.
type hostedControlPlane struct {
	Spec struct {
		ClusterID    string              `json:"clusterID"`
		Availability render.Availability `json:"controllerAvailabilityPolicy"`
		NodeSelector map[string]string   `json:"nodeSelector"`
		Labels       map[string]string   `json:"labels"`
		Tolerations  []corev1.Toleration `json:"tolerations"`
		Networking   struct {
			ServiceNetwork []struct {
				CIDR string `json:"cidr"`
			} `json:"serviceNetwork"`
			APIServer struct {
				AdvertiseAddress string `json:"advertiseAddress"`
				Port             int    `json:"port"`
			} `json:"apiServer"`
		} `json:"networking"`
	} `json:"spec"`
}

func controlPlaneValues(object client.Object) (render.ControlPlane, error) {
	var hcp hostedControlPlane
	content := object.(*unstructured.Unstructured).Object //nolint:forcetypeassert // as it was read
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &hcp); err != nil {
		return render.ControlPlane{}, err
	}
	spec, annotations := hcp.Spec, object.GetAnnotations()
	values := render.ControlPlane{
		ClusterID: spec.ClusterID, Availability: spec.Availability,
		NodeSelector: spec.NodeSelector, Labels: spec.Labels, Tolerations: spec.Tolerations,
		PriorityClass: annotations["hypershift.openshift.io/control-plane-priority-class"],
		RestartDate:   annotations["hypershift.openshift.io/restart-date"],
		Advertised:    render.Endpoint{Host: spec.Networking.APIServer.AdvertiseAddress, Port: "6443"},
	}
	if port := spec.Networking.APIServer.Port; port != 0 {
		values.Advertised.Port = strconv.Itoa(port)
	}
	if services := spec.Networking.ServiceNetwork; values.Advertised.Host == "" {
		if values.Advertised.Host = "172.20.0.1"; len(services) > 0 && strings.Contains(services[0].CIDR, ":") {
			values.Advertised.Host = "fd00::1"
		}
	}
	return values, nil
}
