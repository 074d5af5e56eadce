package serve

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// certificates follows a pair of files. Handshakes are rare, so it looks at
// each one and needs no watch.
type certificates struct {
	certFile, keyFile string
	log               *slog.Logger

	mu         sync.Mutex
	content    [2]string // of the files, when last parsed
	loaded     *tls.Certificate
	selfSigned *tls.Certificate
}

func (c *certificates) current(*tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reload(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.log.Error("cannot load the serving certificate; keeping the current one", "file", c.certFile, "err", err)
	}
	if c.loaded != nil {
		return c.loaded, nil
	}
	if c.selfSigned == nil || time.Now().AddDate(0, 1, 0).After(c.selfSigned.Leaf.NotAfter) {
		c.log.Info("serving a self-signed certificate until there is one", "file", c.certFile)
		c.selfSigned, err = selfSign()
	}
	return c.selfSigned, err
}

func (c *certificates) reload() error {
	cert, err := os.ReadFile(c.certFile)
	if err != nil {
		return err
	}
	key, err := os.ReadFile(c.keyFile)
	content := [2]string{string(cert), string(key)}
	if err != nil || content == c.content {
		return err
	}
	c.content = content
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return err
	}
	c.loaded = &pair
	c.log.Info("loaded the serving certificate", "file", c.certFile, "expires", pair.Leaf.NotAfter)
	return nil
}

func selfSign() (*tls.Certificate, error) {
	chain, key, err := certutil.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	return &pair, nil
}
