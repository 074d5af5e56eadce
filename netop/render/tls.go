package render

import configv1 "github.com/openshift/api/config/v1"

// TLS is what APIServer/cluster, or a HostedControlPlane's spec.configuration.apiServer, asks of the cluster's
// servers. From OpenShift 5.0 on the operands follow the profile, if Adherence says that all components must.
type TLS struct {
	// Profile is Intermediate when nil.
	Profile   *configv1.TLSSecurityProfile `json:"tlsSecurityProfile,omitempty"`
	Adherence configv1.TLSAdherencePolicy  `json:"tlsAdherence,omitempty"`
}
