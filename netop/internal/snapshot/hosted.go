package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	netopv1 "github.com/openshift/api/networkoperator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/watchcache"
	"example.com/netop/internal/control"
	"example.com/netop/internal/pkiapi"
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

func (r *Reader) hosted(ctx context.Context) (*render.Hosted, error) {
	options := r.ControlPlane
	if options == nil {
		return nil, nil
	}
	read := options.ControlPlane
	if read == nil {
		read = r.controlPlane
	}
	controlPlane, err := read(ctx)
	if err != nil {
		return nil, inManagement(fmt.Errorf("reading HostedControlPlane %s/%s: %w", options.Namespace, options.Name, err))
	}
	settings := options.Settings
	settings.CAConfigMap, settings.CAConfigMapKey = cmp.Or(settings.CAConfigMap, marks.ServiceCA), cmp.Or(settings.CAConfigMapKey, marks.ServiceCAKey)
	ca, err := configMapData(ctx, r.Management, options.Namespace, settings.CAConfigMap)
	return &render.Hosted{
		Namespace: options.Namespace, APIServer: options.APIServer, CA: ca[settings.CAConfigMapKey], ControlPlane: controlPlane, Settings: settings,
	}, inManagement(err)
}

func inManagement(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in the management cluster: %w", err)
}

// requireGuestAPIs names those of the operator's own APIs that the guest's version operator has yet to install.
func requireGuestAPIs(ctx context.Context, guest client.Reader) error {
	for _, api := range []struct {
		kind string
		list client.ObjectList
	}{{"OperatorPKI", &pkiapi.OperatorPKIList{}}, {"EgressRouter", &netopv1.EgressRouterList{}}} {
		if err := guest.List(ctx, api.list, client.Limit(1), watchcache.Existence()); kube.IsMissing(err) {
			return &control.Waiting{For: "the API " + api.kind + "." + netopv1.GroupName}
		} else if err != nil {
			return fmt.Errorf("listing %ss: %w", api.kind, err)
		}
	}
	return nil
}

func (r *Reader) controlPlane(ctx context.Context) (render.ControlPlane, error) {
	key := client.ObjectKey{Namespace: r.ControlPlane.Namespace, Name: r.ControlPlane.Name}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kube.ControlPlaneKind())
	switch err := r.Management.Get(ctx, key, object, settingsOnly()); {
	case kube.IsMissing(err):
		return render.ControlPlane{}, &control.Waiting{For: "HostedControlPlane " + key.String()}
	case err != nil:
		return render.ControlPlane{}, err
	}
	return controlPlaneValues(object)
}

// settingsOnly keeps a shared cache small, and HyperShift's status writes from starting passes.
func settingsOnly() watchcache.View {
	used := []string{"clusterID", "controllerAvailabilityPolicy", "nodeSelector", "labels", "tolerations", "networking", "configuration", "pausedUntil"}
	return watchcache.View{Name: "settings", Trim: func(object client.Object) {
		if plane, ok := object.(*unstructured.Unstructured); ok {
			spec, _ := plane.Object["spec"].(map[string]any)
			maps.DeleteFunc(spec, func(field string, _ any) bool { return !slices.Contains(used, field) })
			delete(plane.Object, "status")
		}
	}}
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
			APIServer struct {
				AdvertiseAddress string `json:"advertiseAddress"`
				Port             int    `json:"port"`
			} `json:"apiServer"`
		} `json:"networking"`
		Configuration struct {
			APIServer render.TLS `json:"apiServer"`
		} `json:"configuration"`
	} `json:"spec"`
}

func controlPlaneValues(object *unstructured.Unstructured) (render.ControlPlane, error) {
	var hcp hostedControlPlane
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &hcp); err != nil {
		return render.ControlPlane{}, err
	}
	spec, annotations := hcp.Spec, object.GetAnnotations()
	values := render.ControlPlane{
		ClusterID: spec.ClusterID, Availability: spec.Availability,
		NodeSelector: spec.NodeSelector, Labels: spec.Labels, Tolerations: spec.Tolerations,
		PriorityClass: annotations["hypershift.openshift.io/control-plane-priority-class"],
		RestartDate:   annotations["hypershift.openshift.io/restart-date"],
		Advertised:    render.Endpoint{Host: spec.Networking.APIServer.AdvertiseAddress},
		TLS:           spec.Configuration.APIServer,
	}
	if port := spec.Networking.APIServer.Port; port != 0 {
		values.Advertised.Port = strconv.Itoa(port)
	}
	return values, nil
}
