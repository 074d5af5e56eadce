package main

import (
	"crypto/tls"
	"testing"

	"github.com/onsi/gomega"
)

func TestAProfileNeverWeakensTheServer(t *testing.T) {
	const secure, insecure = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_RSA_WITH_3DES_EDE_CBC_SHA"
	for _, c := range []struct {
		profile profileFlags
		version uint16
		suites  []uint16
	}{
		{profileFlags{"VersionTLS13", nil}, tls.VersionTLS13, nil},
		{profileFlags{"VersionTLS10", []string{insecure, secure}}, 0, []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256}},
		{profileFlags{"VersionTLS12", []string{insecure}}, tls.VersionTLS13, nil},
	} {
		g := gomega.NewWithT(t)
		serving, err := c.profile.config().serving("")
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(serving.MinTLSVersion).To(gomega.Equal(c.version))
		g.Expect(serving.CipherSuites).To(gomega.Equal(c.suites))
	}
}
