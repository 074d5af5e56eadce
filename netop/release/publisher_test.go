package release_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"

	"example.com/internal/testing/registry"
	"example.com/internal/testing/signer"
)

// publisher has a key, a registry, and a web server for signatures and the update graph.
type publisher struct {
	*registry.Registry

	key   signer.Key
	url   string
	pages sync.Map // by path
}

func newPublisher() *publisher {
	p := &publisher{Registry: registry.Start(), key: signer.New()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, found := p.pages.Load(r.URL.Path); found {
			fmt.Fprintf(w, "%s", page)
		} else {
			http.NotFound(w, r)
		}
	}))
	DeferCleanup(server.Close)
	p.url = server.URL
	return p
}

func digestOf(image string) string { return image[strings.Index(image, "@")+1:] }

func (p *publisher) upload(payload fstest.MapFS) (image string) {
	return p.Push(registry.Image(registry.Archive(payload)))
}

func (p *publisher) store(image string, signature []byte) {
	p.pages.Store("/signatures/"+strings.Replace(digestOf(image), ":", "=", 1)+"/signature-1", signature)
}

func (p *publisher) sign(image string) string {
	p.store(image, signer.Compress(p.key.SignV3(signer.Claim(digestOf(image)))))
	return image
}

// publish uploads and signs a payload.
func (p *publisher) publish(version string, files ...string) (image string) {
	return p.sign(p.upload(p.payload(version, files...)))
}

// payload trusts the publisher, and has further manifests, given as level_component and content.
func (p *publisher) payload(version string, files ...string) fstest.MapFS {
	tree := bare(version, files...)
	tree["manifests/0000_00_trust_keys.yaml"] = p.trust()
	return tree
}

func (p *publisher) trust() *fstest.MapFile {
	data := fmt.Sprintf(`data: {verifier-public-key-vendor: %q, store-vendor: %q}`, p.key.Armored(), p.url+"/signatures")
	return &fstest.MapFile{Data: []byte(object("v1 ConfigMap openshift-config-managed/release-verification", data, `release.openshift.io/verification-config-map: ""`))}
}

func bare(version string, files ...string) fstest.MapFS {
	tree := fstest.MapFS{
		"manifests/README":                   {},
		"release-manifests/release-metadata": {Data: fmt.Appendf(nil, `{"kind": "cincinnati-metadata-v0", "version": %q}`, version)},
		"release-manifests/image-references": {Data: fmt.Appendf(nil, `{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: %q}}`, version)},
	}
	for n := 0; n < len(files); n += 2 {
		tree["release-manifests/0000_"+files[n]+"_file.yaml"] = &fstest.MapFile{Data: []byte(files[n+1])}
	}
	return tree
}

// object is a YAML document. id is "apiVersion kind namespace/name", and may end in further metadata.
func object(id, body string, annotations ...string) string {
	words := strings.SplitN(id+" ", " ", 4)
	namespace, name, _ := strings.Cut(words[2], "/")
	annotations = append(annotations, `include.release.openshift.io/self-managed-high-availability: "true"`)
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %q, annotations: {%s}, %s}\n%s\n",
		words[0], words[1], namespace, name, strings.Join(annotations, ", "), words[3], body)
}

func setting(name, value string, annotations ...string) string {
	return object("v1 ConfigMap default/"+name, fmt.Sprintf("data: {value: %q}", value), annotations...)
}

func awaited(operator, version string) string {
	return object("config.openshift.io/v1 ClusterOperator /"+operator,
		fmt.Sprintf(`status: {versions: [{name: operator, version: %q}], relatedObjects: [{group: "", resource: namespaces, name: default}]}`, version))
}
