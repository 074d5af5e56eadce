package sdn

import (
	"context"
	"encoding/json"
	"fmt"

	networkv1 "github.com/openshift/api/network/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// object has the fields that conversions use, of all the kinds that they read.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Host        string   `json:"host,omitempty"`        // HostSubnet
	EgressCIDRs []string `json:"egressCIDRs,omitempty"` // HostSubnet
	EgressIPs   []string `json:"egressIPs,omitempty"`   // HostSubnet, NetNamespace
	NetName     string   `json:"netname,omitempty"`     // NetNamespace
	NetID       uint32   `json:"netid,omitempty"`       // NetNamespace
	PluginName  string   `json:"pluginName,omitempty"`  // ClusterNetwork
	Spec        spec     `json:"spec"`
}

// spec is that of an EgressIP, or of either plugin's firewall.
type spec struct {
	EgressIPs         []string              `json:"egressIPs,omitzero"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	PodSelector       *metav1.LabelSelector `json:"podSelector,omitempty"`

	Egress []rule `json:"egress,omitzero"`
}

func sdnKind(kind string) schema.GroupVersionKind { return networkv1.GroupVersion.WithKind(kind) }

func ovnKind(kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "k8s.ovn.org", Version: "v1", Kind: kind}
}

func coreKind(kind string) schema.GroupVersionKind { return corev1.SchemeGroupVersion.WithKind(kind) }

func newObject(kind schema.GroupVersionKind, namespace, name string) *object {
	o := &object{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	o.SetGroupVersionKind(kind)
	return o
}

func (o *object) String() string { return o.Kind + " " + kube.Key(o.Namespace, o.Name) }

func (o *object) reference() *metav1.PartialObjectMetadata {
	return kube.Metadata(o.GroupVersionKind(), o.Namespace, o.Name)
}

// list returns nothing for an API that the cluster lacks. Of a kind that is not read whole, it has only the metadata.
func list(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, whole bool) (objects []*object, err error) {
	metadata, contents := kube.MetadataList(kind), &unstructured.UnstructuredList{}
	contents.SetGroupVersionKind(metadata.GroupVersionKind())
	if whole {
		err = reader.List(ctx, contents)
	} else {
		err = reader.List(ctx, metadata)
	}
	if kube.IgnoreMissing(err) != nil {
		return nil, fmt.Errorf("listing every %s: %w", kind.Kind, err)
	}
	for _, item := range metadata.Items {
		objects = append(objects, &object{ObjectMeta: item.ObjectMeta})
	}
	for _, item := range contents.Items {
		decoded := &object{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, decoded); err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, kube.Key(item.GetNamespace(), item.GetName()), err)
		}
		objects = append(objects, decoded)
	}
	for _, o := range objects {
		o.SetGroupVersionKind(kind)
	}
	return objects, nil
}

func byName(objects []*object) map[string]*object {
	index := make(map[string]*object, len(objects))
	for _, o := range objects {
		index[o.Name] = o
	}
	return index
}

// change is a merge patch. A nil entry of a map, or a pointer to a nil list, removes the field.
type change struct {
	labels, annotations    map[string]*string
	egressCIDRs, egressIPs *[]string
	spec                   *spec
}

// write makes the change if o is still as it was read, or creates o if it was not.
func (c change) write(ctx context.Context, writer client.Writer, o *object) error {
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Labels          map[string]*string `json:"labels,omitempty"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		EgressCIDRs *[]string `json:"egressCIDRs,omitempty"`
		EgressIPs   *[]string `json:"egressIPs,omitempty"`
		Spec        *spec     `json:"spec,omitempty"`
	}
	body.Metadata.Labels, body.Metadata.Annotations = c.labels, c.annotations
	body.EgressCIDRs, body.EgressIPs, body.Spec = c.egressCIDRs, c.egressIPs, c.spec
	if o.Kind != "Node" { // its kubelet keeps changing it, and nobody else sets our keys
		body.Metadata.ResourceVersion = o.ResourceVersion
	}
	patch, err := json.Marshal(body)
	if err != nil {
		return err
	}
	written := &unstructured.Unstructured{}
	if err := json.Unmarshal(patch, &written.Object); err != nil {
		return err
	}
	written.SetGroupVersionKind(o.GroupVersionKind())
	written.SetNamespace(o.Namespace)
	written.SetName(o.Name)
	if o.UID == "" {
		return writer.Create(ctx, written)
	}
	if err := writer.Patch(ctx, written, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	o.ResourceVersion = written.GetResourceVersion() // for a later feature's change
	return nil
}
