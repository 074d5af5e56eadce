package oci

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"example.com/netop/release/internal/payload"
)

const (
	// maxImageSize is of all layers, unpacked. A release image holds a base system too.
	maxImageSize = 4 << 30
	maxEntries   = 20000

	whiteout, opaqueWhiteout = ".wh.", ".wh..wh..opq"
)

var errImageSize = fmt.Errorf("the image unpacks to more than %d GiB", maxImageSize>>30)

// tree is the payload's part of the layers read so far.
type tree struct {
	files                  fstest.MapFS
	payloadLeft, imageLeft int64
	entries                int
}

func newTree() *tree {
	return &tree{files: fstest.MapFS{}, payloadLeft: payload.MaxSize, imageLeft: maxImageSize}
}

// add lays an archive over the tree. Its whiteouts hide only what earlier layers had.
func (t *tree) add(layer io.Reader) error {
	limited := &io.LimitedReader{R: layer, N: t.imageLeft}
	archive, added := tar.NewReader(limited), fstest.MapFS{}
	header, err := archive.Next()
	for ; err == nil; header, err = archive.Next() {
		if header.Size > limited.N {
			return errImageSize
		}
		if err := t.take(header, archive, added); err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, limited) // the layer's digest is checked at its very end
	}
	if t.imageLeft = limited.N; t.imageLeft == 0 {
		return errImageSize
	}
	maps.Copy(t.files, added)
	return err
}

func (t *tree) take(header *tar.Header, content io.Reader, added fstest.MapFS) error {
	if slices.Contains(strings.Split(header.Name, "/"), "..") {
		return errors.New("the path leaves its folder")
	}
	name := path.Clean("/" + header.Name)[1:]
	folder, base := path.Split(name)
	top, _, _ := strings.Cut(strings.TrimPrefix(name, whiteout), "/")
	if top != payload.TemplatedFolder && top != payload.PlainFolder {
		return nil
	}
	if t.entries++; t.entries > maxEntries {
		return fmt.Errorf("the payload has more than %d files", maxEntries)
	}
	switch {
	case base == opaqueWhiteout:
		t.remove(path.Clean(folder))
	case strings.HasPrefix(base, whiteout):
		t.remove(folder + strings.TrimPrefix(base, whiteout))
	case header.Typeflag == tar.TypeDir:
		added[name] = &fstest.MapFile{Mode: fs.ModeDir}
	case header.Typeflag != tar.TypeReg:
		return errors.New("a payload may hold only regular files, not links or devices")
	case header.Size > payload.MaxFileSize:
		return fmt.Errorf("larger than %d MiB", payload.MaxFileSize>>20)
	case header.Size > t.payloadLeft:
		return fmt.Errorf("the payload is larger than %d MiB", payload.MaxSize>>20)
	default:
		t.payloadLeft -= header.Size
		added[name] = &fstest.MapFile{Data: make([]byte, header.Size)}
		_, err := io.ReadFull(content, added[name].Data)
		return err
	}
	return nil
}

func (t *tree) remove(root string) {
	maps.DeleteFunc(t.files, func(name string, _ *fstest.MapFile) bool { return name == root || strings.HasPrefix(name, root+"/") })
}
