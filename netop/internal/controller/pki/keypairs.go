package pki

import (
	"crypto/tls"
	"crypto/x509"

	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/controller/internal/certs"
)

// keyPairs parses Secrets. It keeps those of the last run, since checking a
// private key costs more than all else that an idle run does.
type keyPairs struct{ last, current map[pemPair]*tls.Certificate }

type pemPair struct{ certificate, key string }

func (k *keyPairs) startRun() { k.last, k.current = k.current, map[pemPair]*tls.Certificate{} }

// of returns nil for a Secret that holds nothing yet. The pair must not be modified.
func (k *keyPairs) of(secret *corev1.Secret) (pair *tls.Certificate, err error) {
	text := pemPair{string(secret.Data[corev1.TLSCertKey]), string(secret.Data[corev1.TLSPrivateKeyKey])}
	if text == (pemPair{}) {
		return nil, nil
	}
	if pair = k.last[text]; pair == nil {
		if pair, err = text.parse(); err != nil {
			return nil, err
		}
	}
	k.current[text] = pair
	return pair, nil
}

func (p pemPair) parse() (*tls.Certificate, error) {
	if err := certs.CheckPair([]byte(p.certificate), []byte(p.key)); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(p.certificate), []byte(p.key))
	if err == nil && pair.Leaf == nil { // an embedder's GODEBUG can leave it out
		pair.Leaf, err = x509.ParseCertificate(pair.Certificate[0])
	}
	return &pair, err
}
