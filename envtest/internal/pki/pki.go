// Package pki issues throw-away certificates.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Pair is a certificate and its key.
type Pair struct {
	CertPEM, KeyPEM []byte

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewCA returns a self-signed authority.
func NewCA(name string) (*Pair, error) {
	return sign(x509.Certificate{
		Subject:  pkix.Name{CommonName: name},
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:     true, BasicConstraintsValid: true,
	}, nil)
}

// Issue signs a certificate for the template's subject and names, good for a server or a client.
func (ca *Pair) Issue(template x509.Certificate) (*Pair, error) {
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	return sign(template, ca)
}

func sign(template x509.Certificate, ca *Pair) (*Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if ca == nil {
		ca = &Pair{cert: &template, key: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(10, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, &template, ca.cert, key.Public(), ca.key)
	if err != nil {
		return nil, err
	}
	pair := &Pair{key: key}
	if pair.cert, err = x509.ParseCertificate(der); err != nil {
		return nil, err
	}
	if pair.CertPEM, err = cert.EncodeCertificates(pair.cert); err != nil {
		return nil, err
	}
	pair.KeyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pair, err
}
