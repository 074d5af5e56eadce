package controller_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
)

const day = 24 * time.Hour

// testKey is shared, since making one is slow.
var testKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func testKeyPEM() []byte { return encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(testKey())) }

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// newCA returns a self-signed certificate for testKey.
func newCA(name string, from time.Time) string {
	template := &x509.Certificate{NotBefore: from, NotAfter: from.Add(3650 * day), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	template.Subject.CommonName = name
	return string(encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, testKey().Public(), testKey()))))
}

func parseAll[Text string | []byte](text Text) []*x509.Certificate {
	GinkgoHelper()
	return must(cert.ParseCertsPEM([]byte(text)))
}

func certificateIn(secret *corev1.Secret) *x509.Certificate {
	GinkgoHelper()
	return parseAll(secret.Data["tls.crt"])[0]
}

func keyPairIn(secret *corev1.Secret) tls.Certificate {
	GinkgoHelper()
	return must(tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"]))
}

// handshake connects a client to a server by mutual TLS, each trusting the bundle, at the given time.
func handshake(client, server tls.Certificate, serverName, bundle string, at time.Time) error {
	GinkgoHelper()
	trusted := x509.NewCertPool()
	Expect(trusted.AppendCertsFromPEM([]byte(bundle))).To(BeTrue())
	config := func(own tls.Certificate) *tls.Config {
		return &tls.Config{
			Certificates: []tls.Certificate{own}, RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
			ServerName: serverName, Time: func() time.Time { return at },
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	dialled := must(net.Dial("tcp", listener.Addr().String()))
	defer dialled.Close()
	accepted := must(listener.Accept())
	defer accepted.Close()

	served := make(chan error)
	go func() { served <- tls.Server(accepted, config(server)).Handshake() }()
	return errors.Join(tls.Client(dialled, config(client)).Handshake(), <-served)
}
