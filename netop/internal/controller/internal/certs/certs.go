// Package certs has what the controllers that issue certificates share.
package certs

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"

	"example.com/internal/limit"
	"example.com/netop/internal/control"
)

// Day is the unit of certificate lifetimes.
const Day = 24 * time.Hour

// ClockSkew is how far apart the clocks of two healthy machines may be.
const ClockSkew = 5 * time.Minute

// Lifetime returns the short one in a cluster with the ShortCertRotation feature gate.
func Lifetime(ctx context.Context, env *control.Env, usual, short time.Duration) (time.Duration, error) {
	gates, err := env.FeatureGates(ctx)
	if slices.Contains(gates, "ShortCertRotation") {
		return short, err
	}
	return usual, err
}

// Template is a certificate that is valid from just before now. Signing gives it a random serial number.
func Template(now time.Time, lifetime time.Duration) *x509.Certificate {
	return &x509.Certificate{NotBefore: now.Add(-time.Second), NotAfter: now.Add(lifetime), BasicConstraintsValid: true}
}

// Sign certifies publicKey.
func Sign(template *x509.Certificate, publicKey any, issuer *x509.Certificate, issuerKey any) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, publicKey, issuerKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// CheckPair comes before a Secret is parsed, which for an outsized key can take hours.
func CheckPair(chain, key []byte) error {
	return cmp.Or(limit.Check(len(chain), limit.CertificateText, "bytes in tls.crt"), limit.Check(len(key), limit.KeyText, "bytes in tls.key"))
}

// CheckKeys comes before certificates are used to verify another.
func CheckKeys(certificates []*x509.Certificate) error {
	for _, certificate := range certificates {
		if key, ok := certificate.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() > limit.KeyBits {
			return &limit.Error{What: "bits in an RSA key", Limit: limit.KeyBits}
		}
	}
	return nil
}

// PEM encodes certificates.
func PEM(certificates ...*x509.Certificate) (text []byte) {
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return text
}
