package netop

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// systemTrustBundle reads a file, since crypto/x509 does not give the system's certificates back.
func systemTrustBundle() ([]byte, error) {
	files := []string{
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // RHEL and Fedora
		"/etc/ssl/certs/ca-certificates.crt",                // Debian, Alpine and distroless images
		"/etc/ssl/ca-bundle.pem",                            // SUSE
		"/etc/ssl/cert.pem",                                 // macOS
	}
	for _, file := range files {
		if bundle, err := os.ReadFile(file); !errors.Is(err, fs.ErrNotExist) {
			return bundle, err
		}
	}
	return nil, fmt.Errorf("none of %q exists; set Options.SystemTrustBundle, or for the command SSL_CERT_FILE", files)
}
