package input

import "k8s.io/client-go/util/cert"

// Certificates returns the certificates of a PEM file, without any private key that it may hold too.
func (r *Reader) Certificates(path string) (string, error) {
	data, err := r.read(path)
	if err != nil {
		return "", within(displayName(path), err)
	}
	certificates, err := cert.ParseCertsPEM(data)
	if err == nil {
		data, err = cert.EncodeCertificates(certificates...)
	}
	return string(data), within(displayName(path), err)
}
