// Package payload reads a release's file tree, and selects the manifests that a cluster gets.
package payload

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"

	"example.com/netop/release/internal/cincinnati"
)

// The two folders of a payload, in the order in which they are applied.
const (
	TemplatedFolder = "manifests"
	PlainFolder     = "release-manifests"
)

// The limits of one file, and of all together. They hold for what templates make, too.
const (
	MaxFileSize = 16 << 20
	MaxSize     = 256 << 20
)

const metadataKind = "cincinnati-metadata-v0"

// A signature covers only an image's digest, so the rest of its name must not be able to change a template's structure.
var imageCharacters = regexp.MustCompile(`^[\w.:/@+=\[\]-]*$`)

// Payload is a whole release. It is never modified after [Load].
type Payload struct {
	cincinnati.Release

	// Multi means that the release is for several architectures.
	Multi bool
	// Manifests are those for every cluster; see [Payload.Select].
	Manifests []Manifest
	// Skipped names each template that needs a newer operator, and why.
	Skipped []string
}

// Load reads the payload of an image for a cluster profile. Its error names every file that is wrong.
func Load(tree fs.FS, image, profile string) (*Payload, error) {
	if !imageCharacters.MatchString(image) {
		return nil, fmt.Errorf("%.200q is not the name of an image", image)
	}
	l := &loader{tree: tree, remaining: MaxSize}
	p := &Payload{}
	values := templateValues{ReleaseImage: image, ClusterProfile: profile}
	l.read(path.Join(PlainFolder, "release-metadata"), p.readMetadata)
	l.read(path.Join(PlainFolder, "image-references"), func(text []byte) (err error) {
		values.Images, err = p.readImages(text)
		return err
	})
	for _, folder := range []string{TemplatedFolder, PlainFolder} {
		for _, name := range l.manifestFiles(folder) {
			l.read(path.Join(folder, name), func(text []byte) (err error) {
				if folder == TemplatedFolder {
					if text, err = expand(text, values); needsNewerOperator(err) {
						p.Skipped = append(p.Skipped, fmt.Sprintf("%s: %v", path.Join(folder, name), err))
						return nil
					} else if err != nil {
						return err
					}
					l.remaining -= len(text)
				}
				manifests, err := parseManifests(name, text)
				p.Manifests = append(p.Manifests, manifests...)
				return err
			})
		}
	}
	if l.remaining < 0 {
		l.errs = append(l.errs, fmt.Errorf("the payload is larger than %d MiB", MaxSize>>20))
	}
	if len(l.errs) > 0 {
		return nil, errors.Join(l.errs...)
	}
	p.Image = image
	return p, nil
}

func (p *Payload) readMetadata(text []byte) error {
	var file struct {
		Kind, Version string
		Metadata      cincinnati.Metadata
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return err
	}
	if file.Kind != metadataKind {
		return fmt.Errorf("kind is %q, not %s", file.Kind, metadataKind)
	}
	version, err := semver.Parse(file.Version)
	if err != nil {
		return fmt.Errorf("version %q is not a semantic version: %w", file.Version, err)
	}
	p.Version, p.URL, p.Channels, p.Multi = version, file.Metadata.URL(), file.Metadata.Channels(), file.Metadata.Multi()
	return nil
}

func (p *Payload) readImages(text []byte) (map[string]string, error) {
	var stream struct {
		APIVersion, Kind string
		Metadata         struct{ Name string }
		Spec             struct {
			Tags []struct {
				Name string
				From struct{ Kind, Name string }
			}
		}
	}
	if err := yaml.Unmarshal(text, &stream); err != nil {
		return nil, err
	}
	images := map[string]string{}
	for _, tag := range stream.Spec.Tags {
		if tag.From.Kind == "DockerImage" {
			images[tag.Name] = tag.From.Name
		}
	}
	switch {
	case stream.APIVersion != "image.openshift.io/v1" || stream.Kind != "ImageStream":
		return images, fmt.Errorf("it is a %q of %q, not an ImageStream of image.openshift.io/v1", stream.Kind, stream.APIVersion)
	case stream.Metadata.Name != p.Version.String():
		return images, fmt.Errorf("metadata.name is %q, but the release's version is %s", stream.Metadata.Name, p.Version)
	}
	return images, nil
}

// loader collects errors, so that all are reported at once.
type loader struct {
	tree      fs.FS
	remaining int
	errs      []error
}

func (l *loader) manifestFiles(folder string) (names []string) {
	entries, err := fs.ReadDir(l.tree, folder)
	if err != nil {
		l.errs = append(l.errs, err)
	}
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(entry.Name()))) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (l *loader) read(name string, use func(text []byte) error) {
	if l.remaining < 0 {
		return
	}
	text, err := readText(l.tree, name)
	l.remaining -= len(text)
	if err == nil {
		err = use(text)
	}
	if err != nil {
		l.errs = append(l.errs, fmt.Errorf("%s: %w", name, err))
	}
}

func readText(tree fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(tree, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("larger than %d MiB", MaxFileSize>>20)
	}
	file, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())))
}
