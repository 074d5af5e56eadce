package envtest_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"example.com/envtest"
)

// fakeMicromamba notes each call beside itself, and fills the prefix that follows -p.
const fakeMicromamba = `#!/bin/sh
PATH=/usr/bin:/bin
echo "$*" >>"$0.calls"
while [ "$1" != -p ]; do shift; done
mkdir -p "$2/bin"
for name in etcd kube-apiserver kube-proxy; do echo conda >"$2/bin/$name"; chmod +x "$2/bin/$name"; done
`

func releaseArchive() []byte {
	program := &fstest.MapFile{Data: []byte("downloaded\n"), Mode: 0o755}
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	Expect(files.AddFS(fstest.MapFS{"envtest/etcd": program, "envtest/kube-apiserver": program, "envtest/kubectl": program})).To(Succeed())
	Expect(files.Close()).To(Succeed())
	Expect(compressed.Close()).To(Succeed())
	return archive.Bytes()
}

var _ = Describe("the servers", func() {
	var path string
	var downloads atomic.Int32
	var corrupt atomic.Bool
	BeforeEach(func() {
		downloads.Store(0)
		corrupt.Store(false)
		archive := releaseArchive()
		index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/archive" {
				fmt.Fprintf(w, "releases: {v1.34.1: {envtest-v1.34.1-%s-%s.tar.gz: {hash: %x, selfLink: 'http://%s/archive'}}}",
					runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive), r.Host)
			} else if downloads.Add(1); !corrupt.Load() {
				_, _ = w.Write(archive)
			}
		}))
		DeferCleanup(index.Close)
		path = GinkgoT().TempDir()
		home := GinkgoT().TempDir()
		for name, value := range map[string]string{"PATH": path, "HOME": home, "XDG_CACHE_HOME": home, "KUBEBUILDER_ASSETS": "", "ENVTEST_INDEX_URL": index.URL} {
			GinkgoT().Setenv(name, value)
		}
	})
	contentOf := func(ctx SpecContext, name string) string {
		GinkgoHelper()
		program, err := envtest.Binary(ctx, name)
		Expect(err).NotTo(HaveOccurred())
		content, err := os.ReadFile(program)
		Expect(err).NotTo(HaveOccurred())
		return string(bytes.TrimSpace(content))
	}
	findAtOnce := func(ctx SpecContext) error {
		var group errgroup.Group
		for range 4 {
			group.Go(func() error { _, err := envtest.Binary(ctx, "etcd"); return err })
		}
		return group.Wait()
	}

	It("are installed once by micromamba, at pinned versions", func(ctx SpecContext) {
		micromamba := writeFile(path, "micromamba", fakeMicromamba)
		Expect(findAtOnce(ctx)).To(Succeed())
		Expect(contentOf(ctx, "kube-proxy")).To(Equal("conda"))
		Expect(os.ReadFile(micromamba + ".calls")).To(MatchRegexp(`^create .* kubernetes-server=1\.34\.3 etcd=3\.4\.16\n$`))
		Expect(downloads.Load()).To(BeZero())
	})

	It("are downloaded once without micromamba, which the controller manager needs", func(ctx SpecContext) {
		Expect(findAtOnce(ctx)).To(Succeed())
		Expect(contentOf(ctx, "kube-apiserver")).To(Equal("downloaded"))
		Expect(downloads.Load()).To(BeEquivalentTo(1))
		Expect(envtest.Start(ctx, envtest.Options{RealControllers: true})).Error().To(And(
			MatchError(envtest.ErrNoBinary), MatchError(HavePrefix("kube-controller-manager")), MatchError(ContainSubstring("install micromamba"))))
	})

	It("give every cause when no way works, and keep nothing of a failed install", func(ctx SpecContext) {
		writeFile(path, "micromamba", fakeMicromamba+"echo the channel is down; exit 1\n")
		corrupt.Store(true)
		Expect(envtest.Binary(ctx, "etcd")).Error().To(MatchError(And(
			ContainSubstring("the channel is down"), ContainSubstring("checksum mismatch"), ContainSubstring("KUBEBUILDER_ASSETS"))))
		corrupt.Store(false)
		Expect(contentOf(ctx, "etcd")).To(Equal("downloaded"))
	})

	It("are installed at the version asked for, where KUBEBUILDER_ASSETS has another", func(ctx SpecContext) {
		micromamba, assets := writeFile(path, "micromamba", fakeMicromamba), GinkgoT().TempDir()
		writeFile(assets, "kube-apiserver", "#!/bin/sh\necho Kubernetes v1.30.2")
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", assets)
		Expect(envtest.Start(ctx, envtest.Options{KubernetesVersion: "1.30"})).Error().To(MatchError(HavePrefix("etcd: program not found: KUBEBUILDER_ASSETS")))
		Expect(envtest.Start(ctx, envtest.Options{OpenShiftVersion: "4.20", RealControllers: true})).Error().To(MatchError(HavePrefix("kube-controller-manager")))
		Expect(os.ReadFile(micromamba + ".calls")).To(MatchRegexp(`^create .* kubernetes-server=1\.33 etcd=3\.4\.16\n$`))
	})

	It("come from KUBEBUILDER_ASSETS first", func(ctx SpecContext) {
		writeFile(path, "micromamba", fakeMicromamba)
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", filepath.Dir(writeFile(GinkgoT().TempDir(), "etcd", "the user's")))
		Expect(contentOf(ctx, "kube-proxy")).To(Equal("conda"))
		Expect(contentOf(ctx, "etcd")).To(Equal("the user's"))
	})
})
