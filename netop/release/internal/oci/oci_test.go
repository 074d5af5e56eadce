package oci_test

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/internal/testing/registry"
	"example.com/netop/release/internal/oci"
)

func TestOCI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "oci")
}

// files takes name=content.
func files(entries ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}

func imageOf(entries ...string) v1.Image { return registry.Image(registry.Archive(files(entries...))) }

func indexOf(byArchitecture map[string]v1.Image) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for architecture, image := range byArchitecture {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
	}
	return index
}

func pull(ctx context.Context, image, secret string) (entries []string, _ error) {
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	tree, err := oci.Pull(ctx, image, transport, []byte(secret))
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		entries = append(entries, name+"="+string(content))
		return err
	})
	return entries, err
}

func digestOf(image string) string { return image[strings.Index(image, "@")+1:] }

var _ = Describe("Pull", func() {
	var server *registry.Registry
	BeforeEach(func() { server = registry.Start() })

	It("lays the layers over each other, and keeps only the payload's folders", func(ctx SpecContext) {
		image := server.Push(registry.Image(
			registry.Archive(files("./manifests/a=old", "manifests/gone=x", "release-manifests/hidden=x", "usr/bin/sh=x", "manifests2/b=x"),
				tar.Header{Name: "bin", Typeflag: tar.TypeSymlink, Linkname: "usr/bin"}),
			registry.Archive(files("/manifests/a=new", "manifests/.wh.gone=", "release-manifests/-first=1", "release-manifests/.wh..wh..opq=")),
		))
		Expect(pull(ctx, image, "")).To(ConsistOf("manifests/a=new", "release-manifests/-first=1"))
	})

	It("takes this machine's image from an index", func(ctx SpecContext) {
		index := server.Push(indexOf(map[string]v1.Image{"other": imageOf("manifests/a=other"), runtime.GOARCH: imageOf("manifests/a=ours")}))
		Expect(pull(ctx, index, "")).To(ConsistOf("manifests/a=ours"))
		Expect(pull(ctx, server.Push(indexOf(map[string]v1.Image{"other": imageOf()})), "")).Error().To(MatchError(ContainSubstring("no image for linux/")))
	})

	DescribeTable("refuses an archive", func(ctx SpecContext, header tar.Header, cause string) {
		Expect(pull(ctx, server.Push(registry.Image(registry.Archive(files("manifests/a=1"), header))), "")).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("with a path that leaves the root", tar.Header{Name: "../a"}, "leaves its folder"),
		Entry("with a path that leaves its folder", tar.Header{Name: "manifests/../release-manifests/a"}, "leaves its folder"),
		Entry("with a symbolic link", tar.Header{Name: "manifests/b", Typeflag: tar.TypeSymlink, Linkname: "a"}, "only regular files"),
		Entry("with a link for a folder", tar.Header{Name: "release-manifests", Typeflag: tar.TypeSymlink, Linkname: "manifests"}, "only regular files"),
		Entry("with a hard link", tar.Header{Name: "manifests/b", Typeflag: tar.TypeLink, Linkname: "manifests/a"}, "only regular files"),
		Entry("with a pipe", tar.Header{Name: "manifests/b", Typeflag: tar.TypeFifo}, "only regular files"),
		Entry("with too large a manifest", tar.Header{Name: "manifests/b", Size: 16<<20 + 1}, "larger than 16 MiB"),
		Entry("that is too large", tar.Header{Name: "usr/b", Size: 4 << 30}, "more than 4 GiB"),
		Entry("that is cut short", tar.Header{Name: "manifests/b", Size: 1}, "unexpected EOF"),
	)

	It("refuses too many files", func(ctx SpecContext) {
		archive := bytes.Repeat(registry.Archive(files("manifests/a="))[:512], 20001)
		Expect(pull(ctx, server.Push(registry.Image(archive)), "")).Error().To(MatchError(ContainSubstring("more than 20000 files")))
	})

	DescribeTable("refuses a manifest that is not the digest's", func(ctx SpecContext, inIndex bool, contentType types.MediaType, cause string) {
		good := imageOf("manifests/a=good")
		image, altered := server.Push(good), server.Push(imageOf("manifests/a=altered"))
		asked := image
		if inIndex {
			asked = server.Push(indexOf(map[string]v1.Image{runtime.GOARCH: good}))
		}
		server.Swap(digestOf(image), digestOf(altered), string(contentType))
		Expect(pull(ctx, asked, "")).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("alone", false, types.DockerManifestSchema2, "does not match"),
		Entry("in an index", true, types.DockerManifestSchema2, "does not match"),
		Entry("alone, labelled as schema 1", false, types.DockerManifestSchema1Signed, "not an OCI"),
		Entry("in an index, labelled as schema 1", true, types.DockerManifestSchema1Signed, "not an OCI"),
	)

	It("refuses a layer that is not the digest's", func(ctx SpecContext) {
		good, altered := imageOf("manifests/a=1"), imageOf("manifests/a=2")
		image := server.Push(good)
		server.Push(altered)
		layerOf := func(image v1.Image) v1.Descriptor {
			manifest, err := image.Manifest()
			Expect(err).NotTo(HaveOccurred())
			return manifest.Layers[0]
		}
		Expect(layerOf(altered).Size).To(Equal(layerOf(good).Size), "so that only the digest can tell")
		server.Swap(layerOf(good).Digest.String(), layerOf(altered).Digest.String(), "")
		Expect(pull(ctx, image, "")).Error().To(MatchError(ContainSubstring("checksum")))
	})

	DescribeTable("speaks no plain HTTP beyond loopback", func(ctx SpecContext, host string) {
		address, image, _ := strings.Cut(server.Push(imageOf("manifests/a=1")), "/")
		transport := &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address) // whatever the name, it is the spec's own server
		}}
		defer transport.CloseIdleConnections()
		Expect(oci.Pull(ctx, host+"/"+image, transport, nil)).Error().To(MatchError(ContainSubstring("plain HTTP")))
	}, Entry(nil, "10.0.0.1:5000"), Entry(nil, "registry.local:5000"))

	It("logs in with the pull secret's closest entry, and never quotes the secret", func(ctx SpecContext) {
		image := server.Push(imageOf("manifests/a=1"))
		server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, password, _ := r.BasicAuth(); password == "right" {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		entry := func(scope, password string) string {
			return fmt.Sprintf(`%q:{"auth":%q}`, scope, base64.StdEncoding.EncodeToString([]byte("me:"+password)))
		}
		host, _, _ := strings.Cut(server.Repository, "/")
		Expect(pull(ctx, image, `{"auths":{`+entry(host, "wrong")+","+entry(server.Repository, "right")+`}}`)).To(HaveLen(1))
		Expect(pull(ctx, image, `{"auths":{`+entry(host+"/rel", "right")+`}}`)).Error().To(MatchError(ContainSubstring("401")))
		Expect(pull(ctx, image, `{"auths":hunter2`)).Error().To(MatchError("the pull secret's .dockerconfigjson is malformed"))
	})
})
