// Package images unpacks container images once, for all nodes to share.
//
// What a node imports is a stand-in for each image: the same settings, and
// layers that hold only a link to the unpacked folder.
package images

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Image has the fields of envtest.Image, which documents them.
type Image struct {
	Name          string
	Archive, Pull string
	Files, Links  map[string]string
	Entrypoint    []string
}

// Reference is the image's name in full, as the container runtime looks it up.
func (i Image) Reference() (string, error) {
	parsed, err := name.ParseReference(cmp.Or(i.Name, i.Pull))
	if err != nil {
		return "", err
	}
	if short, ok := strings.CutPrefix(parsed.Name(), name.DefaultRegistry+"/"); ok {
		return "docker.io/" + short, nil
	}
	return parsed.Name(), nil
}

// Set is some images, ready for nodes.
type Set struct {
	// Layout is the OCI layout to import.
	Layout string
	// Folders are where its links lead.
	Folders []string
}

// Prepare keeps what is particular to these images in a folder, which it makes.
func (c Cache) Prepare(ctx context.Context, folder string, images []Image) (Set, error) {
	layers := filepath.Join(folder, "layers")
	set := Set{Layout: filepath.Join(folder, "layout"), Folders: []string{c.Folder, layers}}
	if err := os.MkdirAll(layers, 0o700); err != nil {
		return set, err
	}
	index, err := layout.Write(set.Layout, empty.Index)
	if err != nil {
		return set, err
	}
	p := preparation{cache: c, index: index, layers: layers, filled: map[string]string{}}
	for _, image := range images {
		if err := p.add(ctx, image); err != nil {
			return set, fmt.Errorf("image %s: %w", cmp.Or(image.Name, image.Pull), err)
		}
	}
	return set, nil
}

type preparation struct {
	cache  Cache
	index  layout.Path
	layers string
	// filled has the layers by their content, since one image often goes by several names.
	filled map[string]string
}

func (p preparation) add(ctx context.Context, image Image) error {
	reference, err := image.Reference()
	if err != nil {
		return err
	}
	base, err := p.cache.base(ctx, image)
	if err != nil {
		return err
	}
	folders := []string{base.folder}
	if len(image.Files)+len(image.Links) > 0 {
		content := fmt.Sprintf("%q %q %q", base.folder, image.Files, image.Links)
		if p.filled[content] == "" {
			p.filled[content] = filepath.Join(p.layers, fmt.Sprint(len(p.filled)))
			if err := (layer{p.filled[content], base.folder}).fill(image); err != nil {
				return err
			}
		}
		folders = append(folders, p.filled[content])
	}
	if image.Entrypoint != nil {
		base.config.Entrypoint, base.config.Cmd = image.Entrypoint, nil
	}
	// The name keeps the image's ID, and so a pod's status, apart from that of its twins.
	standIn, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: platform().OS, Architecture: platform().Architecture, Author: reference, Config: base.config, RootFS: v1.RootFS{Type: "layers"},
	})
	for _, folder := range folders {
		if err == nil {
			standIn, err = linkTo(standIn, folder)
		}
	}
	if err != nil {
		return err
	}
	return p.index.AppendImage(standIn, layout.WithAnnotations(map[string]string{"io.containerd.image.name": reference}))
}

func linkTo(image v1.Image, folder string) (v1.Image, error) {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	if err := errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "envtest-layer", Linkname: folder}), archive.Close()); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, static.NewLayer(content.Bytes(), types.DockerUncompressedLayer))
}
