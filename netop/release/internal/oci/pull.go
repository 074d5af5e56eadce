// Package oci takes a payload out of a release image in a registry.
package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Pull returns the payload's files, in memory. The manifest and each layer are
// checked against their digests. pullSecret is a .dockerconfigjson, or empty.
func Pull(ctx context.Context, image string, transport http.RoundTripper, pullSecret []byte) (fs.FS, error) {
	reference, err := name.ParseReference(image, name.StrictValidation)
	if err != nil {
		return nil, fmt.Errorf("%q is not registry/repository with a digest or tag", image)
	}
	credentials, err := credentialsFor(reference.Context(), pullSecret)
	if err != nil {
		return nil, err
	}
	pulled, err := resolve(reference, remote.WithContext(ctx), remote.WithTransport(encrypted{transport}), remote.WithAuth(credentials))
	if err != nil {
		return nil, err
	}
	layers, err := pulled.Layers()
	if err != nil {
		return nil, err
	}
	tree := newTree()
	for n, layer := range layers {
		if err := addLayer(tree, layer); err != nil {
			return nil, fmt.Errorf("layer %d of %d: %w", n+1, len(layers), err)
		}
	}
	return tree.files, nil
}

// encrypted keeps the pull secret off the wire. The library falls back on plain
// HTTP for a registry at a private address or under .local.
type encrypted struct{ next http.RoundTripper }

func (e encrypted) RoundTrip(request *http.Request) (*http.Response, error) {
	if host := request.URL.Hostname(); request.URL.Scheme != "https" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, errors.New("plain HTTP is for a registry on loopback only")
	}
	return e.next.RoundTrip(request)
}

// resolve takes this machine's image out of an index. remote.Image would do that
// too, but without checking the digest of an entry that a registry labels as schema 1.
func resolve(reference name.Reference, options ...remote.Option) (v1.Image, error) {
	found, err := remote.Get(reference, options...)
	if err != nil {
		return nil, err
	}
	if found.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(found.Manifest))
		if err != nil {
			return nil, err
		}
		platform := v1.Platform{OS: "linux", Architecture: runtime.GOARCH}
		n := slices.IndexFunc(index.Manifests, func(entry v1.Descriptor) bool { return entry.Platform != nil && entry.Platform.Satisfies(platform) })
		if n < 0 {
			return nil, fmt.Errorf("the index has no image for %s", platform)
		}
		if found, err = remote.Get(reference.Context().Digest(index.Manifests[n].Digest.String()), options...); err != nil {
			return nil, err
		}
	}
	if !found.MediaType.IsImage() {
		return nil, fmt.Errorf("the registry sent a %.100q, not an OCI or Docker schema 2 image", found.MediaType)
	}
	return found.Image()
}

func addLayer(tree *tree, layer v1.Layer) error {
	archive, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer archive.Close()
	return tree.add(archive)
}

// credentialsFor takes the entry with the longest match, as container runtimes do.
func credentialsFor(repository name.Repository, pullSecret []byte) (authn.Authenticator, error) {
	var config struct{ Auths map[string]authn.AuthConfig }
	if len(pullSecret) > 0 && json.Unmarshal(pullSecret, &config) != nil {
		return nil, errors.New("the pull secret's .dockerconfigjson is malformed") // the cause could quote it
	}
	found, longest := authn.Anonymous, 0
	for key, entry := range config.Auths {
		scope := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
		if len(scope) > longest && strings.HasPrefix(repository.Name()+"/", scope+"/") {
			found, longest = authn.FromConfig(entry), len(scope)
		}
	}
	return found, nil
}
