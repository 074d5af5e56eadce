package signer

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/certs"
	"example.com/netop/internal/names"
)

const (
	usualLifetime = 1825 * certs.Day
	shortLifetime = 3 * time.Hour
)

// authority is the CA of OperatorPKI "signer".
type authority struct {
	certificate *x509.Certificate
	key         any
	lifetime    time.Duration // of what it signs
}

func loadAuthority(ctx context.Context, env *control.Env) (*authority, error) {
	lifetime, err := certs.Lifetime(ctx, env, usualLifetime, shortLifetime)
	if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	name := client.ObjectKey{Namespace: names.OVNNamespace, Name: "signer-ca"}
	if err := env.Guest.Get(ctx, name, &secret); err != nil {
		return nil, control.Transient("CAFailure", fmt.Errorf("reading Secret %s: %w", name, err))
	}
	if err := certs.CheckPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
		return nil, fmt.Errorf("the CA in Secret %s: %w", name, err)
	}
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		return nil, control.Transient("CorruptCACert", fmt.Errorf("%s of Secret %s: %w", corev1.TLSCertKey, name, err))
	}
	key, err := keyutil.ParsePrivateKeyPEM(secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, control.Transient("CorruptCAKey", fmt.Errorf("%s of Secret %s: %w", corev1.TLSPrivateKeyKey, name, err))
	}
	// A node keeps its certificate for years, so it must not get one that no peer would accept.
	if ca, now := chain[0], env.Clock.Now(); ca.NotBefore.After(now.Add(certs.ClockSkew)) || now.After(ca.NotAfter) {
		return nil, control.Transient("CAFailure", fmt.Errorf("the CA in Secret %s is valid only from %s to %s",
			name, ca.NotBefore.Format(time.RFC3339), ca.NotAfter.Format(time.RFC3339)))
	}
	return &authority{certificate: chain[0], key: key, lifetime: lifetime}, nil
}

// sign takes only the subject, the DNS names and the key from the request.
func (a *authority) sign(request *x509.CertificateRequest, now time.Time) ([]byte, error) {
	template := certs.Template(now, a.lifetime)
	template.Subject, template.DNSNames = request.Subject, request.DNSNames
	template.SignatureAlgorithm = x509.SHA512WithRSA
	certificate, err := certs.Sign(template, request.PublicKey, a.certificate, a.key)
	if err != nil {
		return nil, err
	}
	return certs.PEM(certificate), nil
}
