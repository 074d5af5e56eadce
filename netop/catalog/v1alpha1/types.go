package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// CatalogSource asks for a registry server, which offers operators over gRPC.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=catsrc,categories=olm
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Display,type=string,JSONPath=.spec.displayName
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=.spec.sourceType
// +kubebuilder:printcolumn:name=Publisher,type=string,JSONPath=.spec.publisher
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type CatalogSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
	// +optional
	Status Status `json:"status"`
}

// CatalogSourceList is a list of sources.
//
// +kubebuilder:object:root=true
type CatalogSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []CatalogSource `json:"items"`
}

// SourceType says where a catalog comes from.
type SourceType string

// The source types.
const (
	// SourceTypeGRPC needs an image or an address.
	SourceTypeGRPC SourceType = "grpc"
	// SourceTypeConfigMap needs a ConfigMap.
	SourceTypeConfigMap SourceType = "configmap"
	// SourceTypeInternal is an older name of [SourceTypeConfigMap].
	SourceTypeInternal SourceType = "internal"
)

// Spec describes a catalog and its server.
type Spec struct {
	SourceType SourceType `json:"sourceType"`
	// ConfigMap holds the catalog. It is in the source's namespace.
	ConfigMap string `json:"configMap,omitempty"`
	// Image serves the catalog.
	Image string `json:"image,omitempty"`
	// Address is host:port of a server that runs already. It is ignored if Image is set.
	Address string `json:"address,omitempty"`
	// Secrets are for pulling Image.
	Secrets        []string        `json:"secrets,omitempty"`
	GRPCPodConfig  *PodConfig      `json:"grpcPodConfig,omitempty"`
	UpdateStrategy *UpdateStrategy `json:"updateStrategy,omitempty"`

	// The rest is for the programs that read catalogs.

	Priority    int    `json:"priority,omitempty"`
	DisplayName string `json:"displayName,omitempty"`
	Description string `json:"description,omitempty"`
	Publisher   string `json:"publisher,omitempty"`
	Icon        *Icon  `json:"icon,omitempty"`
}

// Icon is a picture for a catalog.
type Icon struct {
	Data      string `json:"base64data"`
	MediaType string `json:"mediatype"`
}

// Security is a set of security contexts for a server's Pod.
//
// +kubebuilder:validation:Enum=legacy;restricted
type Security string

// The sets of security contexts.
const (
	// Restricted meets the Pod Security Standard of that name.
	Restricted Security = "restricted"
	// Legacy is for images that have to run as root.
	Legacy Security = "legacy"
)

// PodConfig adjusts a server's Pod.
type PodConfig struct {
	// NodeSelector replaces the default unless it is nil. An empty one clears it.
	// +optional
	NodeSelector          map[string]string   `json:"nodeSelector,omitzero"`
	Tolerations           []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity              *corev1.Affinity    `json:"affinity,omitempty"`
	PriorityClassName     *string             `json:"priorityClassName,omitempty"`
	SecurityContextConfig Security            `json:"securityContextConfig,omitempty"`
	// MemoryTarget is the server's memory request, and the soft limit of its Go runtime.
	MemoryTarget *resource.Quantity `json:"memoryTarget,omitempty"`
	// ExtractContent copies the catalog out of the image, and serves it with the cluster's own opm.
	ExtractContent *ExtractContent `json:"extractContent,omitempty"`
}

// ExtractContent names folders in a catalog's image.
type ExtractContent struct {
	CatalogDir string `json:"catalogDir"`
	CacheDir   string `json:"cacheDir,omitempty"`
}

// UpdateStrategy says how a new image under the same tag is found.
type UpdateStrategy struct {
	// RegistryPoll is nil for no polling.
	RegistryPoll *RegistryPoll `json:"registryPoll,omitempty"`
}

// RegistryPoll pulls the image again and again.
type RegistryPoll struct {
	// Interval is a Go duration, such as 45m.
	Interval string `json:"interval,omitempty"`
}

// Reason says what is wrong with a source.
type Reason string

// The reasons.
const (
	// SpecInvalidError stands until the source is changed.
	SpecInvalidError Reason = "SpecInvalidError"
	// ConfigMapError says that the source's ConfigMap cannot be read.
	ConfigMapError Reason = "ConfigMapError"
	// RegistryServerError says that the server's objects cannot be written, or that the last poll failed.
	RegistryServerError Reason = "RegistryServerError"
	// InvalidIntervalError says that the source is polled at the default interval.
	InvalidIntervalError Reason = "InvalidIntervalError"
)

// Status is how a source's server stands.
type Status struct {
	// Reason and Message are empty while all is well.
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`

	LatestImageRegistryPoll *metav1.Time        `json:"latestImageRegistryPoll,omitempty"`
	ConfigMapReference      *ConfigMapReference `json:"configMapReference,omitempty"`
	RegistryService         *RegistryService    `json:"registryService,omitempty"`
	ConnectionState         *ConnectionState    `json:"connectionState,omitempty"`

	// Conditions belong to other programs.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ConfigMapReference is the version of the ConfigMap that was last read.
type ConfigMapReference struct {
	Name            string    `json:"name"`
	Namespace       string    `json:"namespace"`
	UID             types.UID `json:"uid,omitempty"`
	ResourceVersion string    `json:"resourceVersion,omitempty"`
	// LastUpdateTime is when that version was first seen.
	LastUpdateTime metav1.Time `json:"lastUpdateTime,omitempty,omitzero"`
}

// RegistryService is how a server is reached. An address source has only Protocol and CreatedAt.
type RegistryService struct {
	Protocol         string `json:"protocol,omitempty"`
	ServiceName      string `json:"serviceName,omitempty"`
	ServiceNamespace string `json:"serviceNamespace,omitempty"`
	Port             string `json:"port,omitempty"`
	// CreatedAt is when the serving Pod was created.
	CreatedAt metav1.Time `json:"createdAt,omitempty,omitzero"`
}

// ConnectionState is that of the controller's connection to a server.
type ConnectionState struct {
	Address string `json:"address,omitempty"`
	// LastObservedState is gRPC's name for it, such as READY.
	LastObservedState string `json:"lastObservedState"`
	// LastConnect is when the state last changed.
	LastConnect metav1.Time `json:"lastConnect,omitempty,omitzero"`
}
