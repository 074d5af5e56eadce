// Package registry serves images on loopback, for specs.
package registry

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Registry has one repository, until the current spec ends.
type Registry struct {
	// Repository is host:port/release.
	Repository string

	intercept atomic.Pointer[Interceptor]
}

// Interceptor answers a request itself, or passes it on.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Start returns an empty registry.
func Start() *Registry {
	r, handler := &Registry{}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	r.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) { next.ServeHTTP(w, request) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { (*r.intercept.Load())(w, request, handler) }))
	ginkgo.DeferCleanup(server.Close)
	r.Repository = server.Listener.Addr().String() + "/release"
	return r
}

// Intercept puts f in front of all later requests.
func (r *Registry) Intercept(f Interceptor) { r.intercept.Store(&f) }

// Swap serves the content of one digest under another, as a corrupt mirror would.
// A non-empty contentType replaces the true one.
func (r *Registry) Swap(asked, served, contentType string) {
	r.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if !strings.HasSuffix(request.URL.Path, asked) {
			next.ServeHTTP(w, request)
			return
		}
		request.URL.Path = strings.Replace(request.URL.Path, asked, served, 1)
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, request)
		maps.Copy(w.Header(), answer.Header())
		w.Header().Set("Docker-Content-Digest", asked)
		if contentType != "" {
			w.Header().Set("Content-Type", contentType)
		}
		_, _ = answer.Body.WriteTo(w) // the client may have seen enough
	})
}

// Push stores an image or an index, also under the tag latest, and returns its name by digest.
func (r *Registry) Push(content remote.Taggable) string {
	ginkgo.GinkgoHelper()
	tag, err := name.NewTag(r.Repository + ":latest")
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(remote.Push(tag, content)).To(gomega.Succeed())
	digest, err := partial.Digest(content)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return r.Repository + "@" + digest.String()
}

// Image has one layer for each archive.
func Image(archives ...[]byte) v1.Image {
	ginkgo.GinkgoHelper()
	image := empty.Image
	for _, archive := range archives {
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil })
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		image, err = mutate.AppendLayers(image, layer)
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
	}
	return image
}

// Archive is a tar of the files, followed by entries of which only the header is written.
func Archive(files fstest.MapFS, headers ...tar.Header) []byte {
	ginkgo.GinkgoHelper()
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		gomega.Expect(archive.WriteHeader(&tar.Header{Name: path, Size: int64(len(files[path].Data))})).To(gomega.Succeed())
		gomega.Expect(archive.Write(files[path].Data)).Error().NotTo(gomega.HaveOccurred())
	}
	for _, header := range headers {
		gomega.Expect(archive.WriteHeader(&header)).To(gomega.Succeed())
	}
	_ = archive.Close() // it complains of a header whose content was left out
	return out.Bytes()
}
