package main

import (
	"crypto/tls"
	"slices"

	"github.com/spf13/pflag"
)

// profileFlags carry the cluster's TLS profile, as the operator renders it for every server.
type profileFlags struct {
	minVersion   string
	cipherSuites []string
}

func (f *profileFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.minVersion, "tls-min-version", "", "oldest `version` of TLS to accept, such as VersionTLS13; never one before 1.2")
	flags.StringSliceVar(&f.cipherSuites, "tls-cipher-suites", nil, "IANA `names` of the cipher suites to accept under TLS 1.2; insecure ones are left out")
}

// config is never weaker than the server's defaults. A profile says what is allowed, so to allow less still follows it.
func (f *profileFlags) config() (c processConfig) {
	if f.minVersion != "VersionTLS10" && f.minVersion != "VersionTLS11" {
		c.ServingInfo.MinTLSVersion = f.minVersion
	}
	c.ServingInfo.CipherSuites = slices.DeleteFunc(slices.Clone(f.cipherSuites), func(name string) bool {
		return slices.ContainsFunc(tls.InsecureCipherSuites(), func(suite *tls.CipherSuite) bool { return suite.Name == name })
	})
	if len(c.ServingInfo.CipherSuites) == 0 && len(f.cipherSuites) > 0 {
		c.ServingInfo.MinTLSVersion = "VersionTLS13"
	}
	return c
}
