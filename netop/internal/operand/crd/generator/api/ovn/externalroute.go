package ovn

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AdminPolicyBasedExternalRoute sends what leaves some namespaces through external gateways.
// +kubebuilder:resource:path=adminpolicybasedexternalroutes,scope=Cluster,shortName=apbexternalroute
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Last Update",type=date,JSONPath=".status.lastTransitionTime"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=".status.status"
type AdminPolicyBasedExternalRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ExternalRouteSpec   `json:"spec"`
	Status ExternalRouteStatus `json:"status,omitempty"`
}

type ExternalRouteSpec struct {
	// Whose traffic is routed.
	From NamespaceChoice `json:"from"`
	// The gateways, of at least one kind.
	NextHops NextHops `json:"nextHops"`
}

// +kubebuilder:validation:MinProperties=1
type NextHops struct {
	// Gateways with a fixed address.
	Static []StaticHop `json:"static,omitempty"`
	// Gateways that are pods.
	Dynamic []DynamicHop `json:"dynamic,omitempty"`
}

type StaticHop struct {
	// The gateway's address, of either family.
	// +kubebuilder:validation:Pattern=`^(([0-9]|[1-9][0-9]|1[0-9]{2}|2[0-4][0-9]|25[0-5])\.){3}([0-9]|[1-9][0-9]|1[0-9]{2}|2[0-4][0-9]|25[0-5])$|^s*((([0-9A-Fa-f]{1,4}:){7}([0-9A-Fa-f]{1,4}|:))|(([0-9A-Fa-f]{1,4}:){6}(:[0-9A-Fa-f]{1,4}|((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3})|:))|(([0-9A-Fa-f]{1,4}:){5}(((:[0-9A-Fa-f]{1,4}){1,2})|:((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3})|:))|(([0-9A-Fa-f]{1,4}:){4}(((:[0-9A-Fa-f]{1,4}){1,3})|((:[0-9A-Fa-f]{1,4})?:((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3}))|:))|(([0-9A-Fa-f]{1,4}:){3}(((:[0-9A-Fa-f]{1,4}){1,4})|((:[0-9A-Fa-f]{1,4}){0,2}:((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3}))|:))|(([0-9A-Fa-f]{1,4}:){2}(((:[0-9A-Fa-f]{1,4}){1,5})|((:[0-9A-Fa-f]{1,4}){0,3}:((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3}))|:))|(([0-9A-Fa-f]{1,4}:){1}(((:[0-9A-Fa-f]{1,4}){1,6})|((:[0-9A-Fa-f]{1,4}){0,4}:((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3}))|:))|(:(((:[0-9A-Fa-f]{1,4}){1,7})|((:[0-9A-Fa-f]{1,4}){0,5}:((25[0-5]|2[0-4]d|1dd|[1-9]?d)(.(25[0-5]|2[0-4]d|1dd|[1-9]?d)){3}))|:)))(%.+)?s*`
	IP string `json:"ip"`
	// Watches the gateway with BFD.
	// +kubebuilder:default=false
	BFDEnabled bool `json:"bfdEnabled,omitempty"`
}

type DynamicHop struct {
	PodSelector       metav1.LabelSelector `json:"podSelector"`
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
	// The attachment whose address is used. Empty: the pods must be on the host network.
	// +kubebuilder:default=""
	NetworkAttachmentName string `json:"networkAttachmentName,omitempty"`
	// Watches the gateways with BFD.
	// +kubebuilder:default=false
	BFDEnabled bool `json:"bfdEnabled,omitempty"`
}

type ExternalRouteStatus struct {
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty"`
	// What each zone reports.
	// +listType=set
	Messages []string `json:"messages,omitempty"`
	// A one-line summary.
	Status string `json:"status,omitempty"`
}
