package kube

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/client-go/transport"
)

// rereadAfter is how soon a request looks at the files again.
const rereadAfter = time.Second

// certificateFiles follows a client certificate as it is renewed. client-go does
// that with goroutines that nothing can stop; here the requests do the looking.
type certificateFiles struct {
	certificate, key string
	onChange         func()

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

// followCertificateFiles takes over the files that config names, if any. onChange must close the connections.
func followCertificateFiles(config *transport.Config, onChange func()) error {
	settings := &config.TLS
	if settings.CertFile == "" || settings.KeyFile == "" || len(settings.CertData)+len(settings.KeyData) > 0 {
		return nil
	}
	files := &certificateFiles{certificate: settings.CertFile, key: settings.KeyFile, onChange: onChange}
	settings.CertFile, settings.KeyFile = "", ""
	settings.GetCertHolder = &transport.GetCertHolder{GetCert: files.get}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return renewing{next, files} })
	return files.refresh()
}

func (f *certificateFiles) get() (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current, nil
}

func (f *certificateFiles) refresh() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.read) < rereadAfter {
		return nil
	}
	f.read = time.Now()
	pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
	if err != nil {
		return fmt.Errorf("reading the client certificate %s and its key %s: %w", f.certificate, f.key, err)
	}
	if f.current != nil && !reflect.DeepEqual(f.current.Certificate, pair.Certificate) {
		f.onChange()
	}
	f.current = &pair
	return nil
}

type renewing struct {
	next  http.RoundTripper
	files *certificateFiles
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (r renewing) WrappedRoundTripper() http.RoundTripper { return r.next }

func (r renewing) RoundTrip(request *http.Request) (*http.Response, error) {
	_ = r.files.refresh() // half-way through a renewal the two do not match, and the last good pair serves
	return r.next.RoundTrip(request)
}
