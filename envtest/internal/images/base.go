package images

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// base is an unpacked filesystem, and how its image says to run it.
type base struct {
	folder string
	config v1.Config
}

func platform() v1.Platform { return v1.Platform{OS: "linux", Architecture: runtime.GOARCH} }

func (c Cache) base(ctx context.Context, image Image) (base, error) {
	switch {
	case image.Archive != "":
		return c.fromArchive(ctx, image.Archive)
	case image.Pull != "":
		return c.fromRegistry(ctx, image.Pull)
	}
	folder, err := c.Debian(ctx)
	return base{folder, v1.Config{
		Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
		Cmd: []string{"bash", "-c", "trap exit TERM; sleep infinity & wait"},
	}}, err
}

func (c Cache) fromRegistry(ctx context.Context, reference string) (base, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return base{}, err
	}
	image, err := remote.Image(parsed, remote.WithContext(ctx), remote.WithPlatform(platform()), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return base{}, err
	}
	digest, err := image.Digest()
	if err != nil {
		return base{}, err
	}
	return read(c.once(ctx, digest.Hex, func(folder string) error { return unpack(ctx, image, folder) }))
}

func (c Cache) fromArchive(ctx context.Context, path string) (base, error) {
	archive, err := os.Open(path)
	if err != nil {
		return base{}, err
	}
	defer archive.Close()
	digest, _, err := v1.SHA256(archive)
	if err != nil {
		return base{}, err
	}
	return read(c.once(ctx, digest.Hex, func(folder string) error {
		image, err := openArchive(ctx, path, filepath.Join(folder, "archive"))
		if err != nil {
			return fmt.Errorf("%s is not one image as `docker save` or `podman save` writes it: %w", path, err)
		}
		return errors.Join(unpack(ctx, image, folder), os.RemoveAll(filepath.Join(folder, "archive")))
	}))
}

// openArchive takes an OCI layout or Docker's older format, compressed or not.
func openArchive(ctx context.Context, path, scratch string) (v1.Image, error) {
	files, plain := filepath.Join(scratch, "files"), filepath.Join(scratch, "plain.tar")
	if err := errors.Join(os.MkdirAll(files, 0o700), run(exec.CommandContext(ctx, "tar", "--force-local", "-C", files, "-xf", path))); err != nil {
		return nil, err
	}
	if index, err := layout.ImageIndexFromPath(files); err == nil {
		return soleImage(index)
	}
	if err := run(exec.CommandContext(ctx, "tar", "-C", files, "-cf", plain, `--transform=s|^\./||`, ".")); err != nil {
		return nil, err
	}
	return tarball.ImageFromPath(plain, nil)
}

func soleImage(index v1.ImageIndex) (v1.Image, error) {
	ours := func(d v1.Descriptor) bool { return d.Platform == nil || d.Platform.Satisfies(platform()) }
	found, err := partial.FindImages(index, ours)
	if err != nil {
		return nil, err
	}
	nested, err := partial.FindIndexes(index, ours)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 1 && len(nested) == 0:
		return found[0], nil
	case len(found) == 0 && len(nested) == 1:
		return soleImage(nested[0])
	}
	return nil, fmt.Errorf("it has %d images for %s", len(found)+len(nested), platform())
}

const rootFolder, configFile = "root", "config.json"

func unpack(ctx context.Context, image v1.Image, folder string) error {
	config, err := image.RawConfigFile()
	if err != nil {
		return err
	}
	root := filepath.Join(folder, rootFolder)
	if err := errors.Join(os.Mkdir(root, openFolder), os.WriteFile(filepath.Join(folder, configFile), config, 0o600)); err != nil {
		return err
	}
	files := mutate.Extract(image)
	defer files.Close()
	command := exec.CommandContext(ctx, "tar", "--numeric-owner", "--xattrs", "--xattrs-include=security.capability", "-C", root, "-xf", "-")
	command.Stdin = files
	return run(command)
}

func read(entry string, err error) (base, error) {
	if err != nil {
		return base{}, err
	}
	var file v1.ConfigFile
	content, err := os.ReadFile(filepath.Join(entry, configFile))
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	return base{filepath.Join(entry, rootFolder), file.Config}, err
}
