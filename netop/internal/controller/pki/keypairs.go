package pki

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"

	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/controller/internal/certs"
)

// keyPairs parses Secrets. It keeps those of the last run, since checking a
// private key costs more than all else that an idle run does.
type keyPairs struct{ last, current map[pairSum]*tls.Certificate }

type pairSum struct{ certificate, key [sha256.Size]byte }

func (k *keyPairs) startRun() { k.last, k.current = k.current, map[pairSum]*tls.Certificate{} }

// of returns nil for a Secret that holds nothing yet. The pair must not be modified.
func (k *keyPairs) of(secret *corev1.Secret) (pair *tls.Certificate, err error) {
	certificate, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	if len(certificate)+len(key) == 0 {
		return nil, nil
	}
	sum := pairSum{sha256.Sum256(certificate), sha256.Sum256(key)}
	if pair = k.last[sum]; pair == nil {
		if pair, err = parsePair(certificate, key); err != nil {
			return nil, err
		}
	}
	k.current[sum] = pair
	return pair, nil
}

func parsePair(certificate, key []byte) (*tls.Certificate, error) {
	if err := certs.CheckPair(certificate, key); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err == nil && pair.Leaf == nil { // an embedder's GODEBUG can leave it out
		pair.Leaf, err = x509.ParseCertificate(pair.Certificate[0])
	}
	return &pair, err
}
