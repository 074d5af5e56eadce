package pki

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/control"
	"example.com/netop/internal/controller/internal/certs"
	"example.com/netop/internal/controller/internal/output"
)

// carryOut goes in an order that never leaves a certificate whose issuer is not in the bundle.
func (p *plan) carryOut(ctx context.Context, env *control.Env, keys *keyMaker) error {
	if err := p.saveCA(ctx, env); err != nil {
		return err
	}
	keys.saved(p.stored.ca)
	if err := p.saveBundle(ctx, env); err != nil {
		return err
	}
	if err := p.saveLeaf(ctx, env); err != nil {
		return err
	}
	keys.saved(p.stored.leaf)
	return nil
}

func (p *plan) saveCA(ctx context.Context, env *control.Env) (err error) {
	secret := p.stored.ca
	newKey := keyToCertify(p.ca)
	if newKey != nil {
		template := certs.Template(p.now, caLifetime)
		template.Subject.CommonName = fmt.Sprintf("%s_%s@%d", secret.Namespace, secret.Name, p.now.Unix())
		template.KeyUsage = x509.KeyUsageKeyEncipherment | x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign
		template.IsCA = true
		if p.ca.Leaf, err = certs.Sign(template, newKey.Public(), template, newKey); err != nil {
			return fmt.Errorf("making a CA: %w", err)
		}
	}
	return output.SaveOwn(ctx, env, secret, func() {
		describe(secret, "signer", p.ca.Leaf)
		if newKey != nil {
			fill(secret, caLifetime/5*4, newKey, p.ca.Leaf)
		}
	})
}

func (p *plan) saveBundle(ctx context.Context, env *control.Env) error {
	all := append(slices.Clone(p.trusted), p.ca.Leaf)
	slices.SortFunc(all, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	// The nodes' IPsec daemons read the first one only.
	all = append(slices.DeleteFunc(slices.Clone(all), p.isPremature), slices.DeleteFunc(all, func(ca *x509.Certificate) bool { return !p.isPremature(ca) })...)
	bundle := p.stored.bundle
	return output.SaveOwn(ctx, env, bundle, func() {
		mark(&bundle.ObjectMeta, "ca-bundle")
		output.Set(&bundle.Data, output.BundleKey, string(certs.PEM(slices.CompactFunc(all, (*x509.Certificate).Equal)...)))
	})
}

func (p *plan) saveLeaf(ctx context.Context, env *control.Env) (err error) {
	secret, name := p.stored.leaf, p.request.Spec.TargetCert.CommonName
	newKey := keyToCertify(p.leaf)
	if newKey != nil {
		template := certs.Template(p.now, min(p.lifetime, p.ca.Leaf.NotAfter.Sub(p.now)))
		template.Subject.CommonName = name
		template.KeyUsage = x509.KeyUsageKeyEncipherment | x509.KeyUsageDigitalSignature
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = []net.IP{address}
		} else {
			template.DNSNames = []string{name}
		}
		if p.leaf.Leaf, err = certs.Sign(template, newKey.Public(), p.ca.Leaf, p.ca.PrivateKey); err != nil {
			return fmt.Errorf("making a certificate for spec.targetCert.commonName %q: %w", name, err)
		}
	}
	return output.SaveOwn(ctx, env, secret, func() {
		describe(secret, "target", p.leaf.Leaf)
		secret.Annotations[hostnamesAnnotation] = name
		if newKey != nil {
			fill(secret, p.refresh(), newKey, p.leaf.Leaf, p.ca.Leaf)
		}
	})
}

// keyToCertify returns nil for a pair that has its certificate.
func keyToCertify(pair tls.Certificate) *rsa.PrivateKey {
	if key, ok := pair.PrivateKey.(*rsa.PrivateKey); ok && pair.Leaf == nil {
		return key
	}
	return nil
}

func fill(secret *corev1.Secret, refresh time.Duration, key *rsa.PrivateKey, chain ...*x509.Certificate) {
	if secret.Type == "" { // an existing Secret's type cannot change
		secret.Type = corev1.SecretTypeTLS
	}
	secret.Annotations[refreshAnnotation] = refresh.String()
	output.Set(&secret.Data, corev1.TLSCertKey, certs.PEM(chain...))
	secret.Data[corev1.TLSPrivateKeyKey] = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}
