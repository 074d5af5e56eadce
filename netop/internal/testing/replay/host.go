// Package replay stands in for many hosted clusters, each a copy of one real cluster that has settled.
//
// It records objects and not answers, so it serves any get, list or watch, and knows nothing of who asks.
// A copy has a port of its own for its guest's API, and a namespace of its own in the management cluster.
// That is reached through a front, which passes all else on to the real one.
//
// The copies are for an idle operator. They refuse, and count, each write that is not routine.
package replay

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/tools/clientcmd"
)

// Options describe the cluster to copy.
type Options struct {
	// Guest and Management are kubeconfigs of administrators.
	Guest, Management []byte
	// Namespace is that of its control plane.
	Namespace string
	// Routine tells which objects may be written at any time.
	Routine func(resource, name string) bool
}

// Host serves the copies, on loopback. It is safe for concurrent use.
type Host struct {
	// Management is the kubeconfig of the front.
	Management []byte

	options           Options
	guest, management *recording
	settling          atomic.Bool

	mu      sync.Mutex
	servers []*httptest.Server
	planes  []*clone // in the order in which they are listed
	planeIn map[string]*clone
	refused map[string]int
}

// Start records the cluster as it is now. It may go on changing afterwards.
func Start(ctx context.Context, options Options) (_ *Host, err error) {
	h := &Host{options: options, planeIn: map[string]*clone{}, refused: map[string]int{}}
	if h.guest, err = record(ctx, options.Guest, ""); err != nil {
		return nil, err
	}
	if h.management, err = record(ctx, options.Management, options.Namespace); err != nil {
		return nil, err
	}
	if h.Management, err = h.listen(options.Management, h.front()); err != nil {
		h.Stop()
		return nil, err
	}
	return h, nil
}

// Add makes a copy, and returns its guest's kubeconfig. The name of its
// namespace takes the place of the original's in each object, on both sides.
func (h *Host) Add(namespace string) (kubeconfig []byte, err error) {
	plane := newClone(h, h.management, namespace)
	h.mu.Lock()
	h.planes, h.planeIn[namespace] = append(h.planes, plane), plane
	h.mu.Unlock()
	return h.listen(h.options.Guest, newClone(h, h.guest, namespace))
}

// Settle lets an operator learn, during work, that the renamed objects are as it wants them.
// A patch of an object that exists then succeeds. It changes nothing but the data of a ConfigMap.
func (h *Host) Settle(work func() error) error {
	h.settling.Store(true)
	defer h.settling.Store(false)
	return work()
}

// Refused counts the writes that were refused, by method, resource and name.
func (h *Host) Refused() map[string]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.refused)
}

// Stop breaks the connections, and closes the ports.
func (h *Host) Stop() {
	h.mu.Lock()
	servers := h.servers
	h.servers = nil
	h.mu.Unlock()
	for _, server := range servers {
		server.Listener.Close() // or a client could open another watch, for which Close would wait
		server.CloseClientConnections()
		server.Close()
	}
}

// listen returns the real server's kubeconfig with another address.
func (h *Host) listen(kubeconfig []byte, handler http.Handler) ([]byte, error) {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	admin, _ := pem.Decode(config.AuthInfos[current.AuthInfo].ClientCertificateData)
	if admin == nil {
		return nil, errors.New("the kubeconfig has no client certificate")
	}
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	// These are kube-apiserver's. They decide a client's number of connections, and its buffers.
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 100, MaxReadFrameSize: 256 << 10}
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, VerifyConnection: func(state tls.ConnectionState) error {
		if !bytes.Equal(state.PeerCertificates[0].Raw, admin.Bytes) {
			return errors.New("not the administrator's certificate")
		}
		return nil
	}}
	server.StartTLS()
	h.mu.Lock()
	h.servers = append(h.servers, server)
	h.mu.Unlock()

	cluster := config.Clusters[current.Cluster]
	cluster.Server, cluster.TLSServerName = server.URL, ""
	cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return clientcmd.Write(*config)
}
