package images

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// openFolder lets a pod that is not root reach what is in an image.
const openFolder = 0o755

// layer is a folder that an overlay puts on top of a base.
type layer struct{ folder, base string }

func (l layer) fill(image Image) error {
	for _, path := range slices.Sorted(maps.Keys(image.Files)) {
		if err := l.add(path, image.Files[path]); err != nil {
			return fmt.Errorf("the entry %q of Files: %w", path, err)
		}
	}
	for path, target := range image.Links {
		if err := l.put(path, func(at string) error { return os.Symlink(target, at) }); err != nil {
			return fmt.Errorf("the entry %q of Links: %w", path, err)
		}
	}
	return nil
}

// add copies a file or a whole folder.
func (l layer) add(destination, source string) error {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	return filepath.Walk(source, func(from string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(destination, from[len(source):])
		mode := info.Mode().Perm() | 0o044 | (info.Mode()&0o100)>>3 | (info.Mode()&0o100)>>6 // a+rX
		switch {
		case info.IsDir():
			folder, err := l.makeFolder(path)
			return errors.Join(err, os.Chmod(folder, mode))
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(from)
			return errors.Join(err, l.put(path, func(at string) error { return os.Symlink(target, at) }))
		case info.Mode().IsRegular():
			return l.put(path, func(at string) error { return copyFile(from, at, mode) })
		}
		return fmt.Errorf("%s is not a file, a folder or a link", from)
	})
}

// makeFolder follows the base's links, such as /bin, which a folder of that name would hide.
func (l layer) makeFolder(path string) (string, error) {
	resolved, err := securejoin.SecureJoin(l.base, path)
	if err != nil {
		return "", err
	}
	folder, err := securejoin.SecureJoin(l.folder, resolved[len(l.base):])
	if err != nil {
		return "", err
	}
	return folder, os.MkdirAll(folder, openFolder)
}

// put replaces what an earlier entry has put at the path.
func (l layer) put(path string, create func(at string) error) error {
	folder, err := l.makeFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	at := filepath.Join(folder, filepath.Base(path))
	return errors.Join(os.RemoveAll(at), create(at))
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(mode), target.Close())
}
