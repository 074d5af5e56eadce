package pki

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"time"

	"example.com/internal/limit"
	"example.com/netop/internal/controller/internal/certs"
	"example.com/netop/internal/pkiapi"
)

const (
	caLifetime        = 3650 * certs.Day
	leafLifetime      = 365 * certs.Day / 2
	shortLeafLifetime = 2 * time.Hour
)

// plan is what can be kept of one OperatorPKI's outputs.
type plan struct {
	request  *pkiapi.OperatorPKI
	stored   stored
	now      time.Time
	lifetime time.Duration // of a new leaf

	// ca and leaf have no Leaf while they are still to be issued.
	ca, leaf tls.Certificate
	trusted  []*x509.Certificate
}

func newPlan(request *pkiapi.OperatorPKI, stored stored, pairs *keyPairs, now time.Time, lifetime time.Duration) (*plan, error) {
	p := &plan{request: request, stored: stored, now: now, lifetime: lifetime, trusted: unexpired(stored.bundle, now)}
	if err := cmp.Or(limit.Check(len(p.trusted), limit.BundledCAs, "unexpired certificates"), certs.CheckKeys(p.trusted)); err != nil {
		return nil, fmt.Errorf("ConfigMap %s: %w", stored.bundle.Name, err)
	}

	// A damaged CA is not replaced unasked: a backup can still restore it without disturbing a connection.
	ca, err := pairs.of(stored.ca)
	if err == nil && ca != nil && !ca.Leaf.IsCA {
		err = fmt.Errorf("%q is not a CA", ca.Leaf.Subject.CommonName)
	}
	if err != nil {
		return nil, fmt.Errorf("the CA in Secret %s is unusable (restore it, or delete it to get a new one): %w", stored.ca.Name, err)
	}
	if ca != nil && ca.Leaf.NotAfter.After(now) {
		p.trusted = append(p.trusted, ca.Leaf)
		if !p.isWornOut(ca.Leaf) && !p.isPremature(ca.Leaf) {
			p.ca = *ca
		}
	}
	if leaf, _ := pairs.of(stored.leaf); leaf != nil && p.hasName(leaf.Leaf) && p.isTrusted(leaf.Leaf) && !p.isPremature(leaf.Leaf) && !p.isDue(leaf.Leaf) {
		p.leaf = *leaf
	}
	return p, nil
}

// isWornOut tells whether four fifths of a certificate's life have passed.
func (p *plan) isWornOut(certificate *x509.Certificate) bool {
	return p.now.After(certificate.NotAfter.Add(-certificate.NotAfter.Sub(certificate.NotBefore) / 5))
}

// isPremature is true of a certificate that was issued by a clock that ran ahead. Such a CA
// stays in the bundle, since it may be the present clock that is wrong.
func (p *plan) isPremature(certificate *x509.Certificate) bool {
	return certificate.NotBefore.After(p.now.Add(certs.ClockSkew))
}

func (p *plan) refresh() time.Duration { return p.lifetime / 2 }

// isDue gives a new CA time to reach every peer's bundle before it signs a routine renewal.
func (p *plan) isDue(leaf *x509.Certificate) bool {
	caIsKnown := p.ca.Leaf != nil && p.now.After(p.ca.Leaf.NotBefore.Add(p.refresh()/10))
	return p.isWornOut(leaf) || caIsKnown && p.now.After(leaf.NotBefore.Add(p.refresh()))
}

func (p *plan) hasName(leaf *x509.Certificate) bool {
	name := p.request.Spec.TargetCert.CommonName
	return leaf.Subject.CommonName == name &&
		(slices.Contains(leaf.DNSNames, name) || slices.ContainsFunc(leaf.IPAddresses, net.ParseIP(name).Equal))
}

func (p *plan) isTrusted(leaf *x509.Certificate) bool {
	return slices.ContainsFunc(p.trusted, func(ca *x509.Certificate) bool { return !p.isPremature(ca) && leaf.CheckSignatureFrom(ca) == nil })
}
