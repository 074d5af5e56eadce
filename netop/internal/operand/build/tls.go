package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/utils/ptr"

	"example.com/netop/render"
)

// TLS is the profile that the operands' servers must follow. The zero value leaves each to its own defaults.
type TLS struct {
	MinVersion configv1.TLSProtocolVersion
	// Ciphers have OpenSSL's names. They are for TLS 1.2 and earlier: those of 1.3 cannot be chosen.
	Ciphers []string
}

// ianaNames has the ciphers that the servers written in Go know. Given another, such a server would not start.
func ianaNames() map[string]string {
	return map[string]string{
		"ECDHE-ECDSA-AES128-GCM-SHA256": "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
		"ECDHE-ECDSA-AES256-GCM-SHA384": "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
		"ECDHE-ECDSA-CHACHA20-POLY1305": "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
		"ECDHE-ECDSA-AES128-SHA256":     "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256",
		"ECDHE-ECDSA-AES128-SHA":        "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
		"ECDHE-ECDSA-AES256-SHA":        "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
		"ECDHE-RSA-AES128-GCM-SHA256":   "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
		"ECDHE-RSA-AES256-GCM-SHA384":   "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
		"ECDHE-RSA-CHACHA20-POLY1305":   "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
		"ECDHE-RSA-AES128-SHA256":       "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
		"ECDHE-RSA-AES128-SHA":          "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
		"ECDHE-RSA-AES256-SHA":          "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
		"ECDHE-RSA-DES-CBC3-SHA":        "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA",
		"AES128-GCM-SHA256":             "TLS_RSA_WITH_AES_128_GCM_SHA256",
		"AES256-GCM-SHA384":             "TLS_RSA_WITH_AES_256_GCM_SHA384",
		"AES128-SHA256":                 "TLS_RSA_WITH_AES_128_CBC_SHA256",
		"AES128-SHA":                    "TLS_RSA_WITH_AES_128_CBC_SHA",
		"AES256-SHA":                    "TLS_RSA_WITH_AES_256_CBC_SHA",
		"DES-CBC3-SHA":                  "TLS_RSA_WITH_3DES_EDE_CBC_SHA",
	}
}

// TLSOf is the zero value for an input that [CheckTLS] refuses.
func TLSOf(in *render.Input) TLS {
	profile, _ := resolveTLS(in)
	return profile
}

// CheckTLS is a component that adds nothing, and refuses a profile that the operands could not follow.
func CheckTLS(in *render.Input, _ *render.Builder) error {
	_, err := resolveTLS(in)
	return err
}

func resolveTLS(in *render.Input) (TLS, error) {
	// As the API has it, a policy that is not known yet counts as strict.
	asked := in.Cluster.TLS
	if asked.Adherence == configv1.TLSAdherencePolicyNoOpinion || asked.Adherence == configv1.TLSAdherencePolicyLegacyAdheringComponentsOnly || !Dialect(in).TLSProfile {
		return TLS{}, nil
	}
	profile := ptr.Deref(asked.Profile, configv1.TLSSecurityProfile{})
	spec := configv1.TLSProfiles[cmp.Or(profile.Type, configv1.TLSProfileIntermediateType)]
	if profile.Type == configv1.TLSProfileCustomType && profile.Custom != nil {
		spec = &profile.Custom.TLSProfileSpec
	}
	switch {
	case spec == nil:
		return TLS{}, fmt.Errorf("tlsSecurityProfile.type is %.80q: use Old, Intermediate, Modern, or Custom with its settings", profile.Type)
	case spec.MinTLSVersion == configv1.VersionTLS13:
		return TLS{MinVersion: spec.MinTLSVersion}, nil
	case !slices.Contains([]configv1.TLSProtocolVersion{configv1.VersionTLS10, configv1.VersionTLS11, configv1.VersionTLS12}, spec.MinTLSVersion):
		return TLS{}, fmt.Errorf("tlsSecurityProfile.custom.minTLSVersion is %.80q: use VersionTLS10 to VersionTLS13", spec.MinTLSVersion)
	}
	resolved, known := TLS{MinVersion: spec.MinTLSVersion}, ianaNames()
	for _, cipher := range spec.Ciphers {
		for name, iana := range known {
			if cipher == name || cipher == iana {
				resolved.Ciphers = append(resolved.Ciphers, name)
			}
		}
	}
	if len(resolved.Ciphers) == 0 && len(spec.Ciphers) > 0 { // without the flag a server would allow those that were left out
		return TLS{}, errors.New("tlsSecurityProfile.custom.ciphers has none for TLS 1.2 that the operands know: add one such as ECDHE-RSA-AES128-GCM-SHA256, or require VersionTLS13")
	}
	return resolved, nil
}

// Flags are spelt alike by every server that is written in Go.
func (t TLS) Flags() (flags []string) {
	if t.MinVersion != "" {
		flags = append(flags, "--tls-min-version="+string(t.MinVersion))
	}
	if len(t.Ciphers) == 0 {
		return flags
	}
	suites, iana := make([]string, len(t.Ciphers)), ianaNames()
	for i, cipher := range t.Ciphers {
		suites[i] = iana[cipher]
	}
	return append(flags, "--tls-cipher-suites="+strings.Join(suites, ","))
}
