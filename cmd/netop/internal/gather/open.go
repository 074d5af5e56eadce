// Package gather reads what "oc adm must-gather" or "oc adm inspect" wrote, as a folder or an archive. It answers a
// Kubernetes client's reads from those files, so that the commands treat them as one more cluster.
package gather

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// maxUnpacked limits the manifests of an archive. Its logs are not unpacked.
const maxUnpacked = 8 << 30

// Is tells a gathered folder or an archive from a file or folder of manifests.
func Is(path string) bool {
	has := func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(path), pattern)
		return len(found) > 0
	}
	if has(clusterScoped) || has("*/"+clusterScoped) && (has("timestamp") || strings.HasPrefix(filepath.Base(path), "must-gather")) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return formatOf(file) != ""
}

// formatOf is empty for a file that is no archive.
func formatOf(file *os.File) string {
	head := make([]byte, 512)
	_, _ = file.ReadAt(head, 0) // a short file matches nothing
	switch kind := http.DetectContentType(head); {
	case kind == "application/zip" || kind == "application/x-gzip":
		return kind
	case strings.HasPrefix(string(head), "BZh"):
		return "bzip2"
	case strings.HasPrefix(string(head[257:]), "ustar"):
		return "tar"
	}
	return ""
}

// Open finds the objects in a folder, or in a zip or tar archive, and parses none of them yet. Close the result.
func Open(path string) (_ *Folder, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	f, found := &Folder{parsed: map[chunk][]object{}}, index{}
	switch info, statErr := file.Stat(); {
	case statErr != nil:
		err = statErr
	case info.IsDir():
		err = found.addFolder(os.DirFS(path))
	default:
		err = f.unpack(file, info.Size(), found)
	}
	if err == nil {
		f.files, err = found.oneCluster()
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (i index) addFolder(folder fs.FS) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			err = i.add(name, func() (opener, error) {
				return func() (io.ReadCloser, error) { return folder.Open(name) }, nil
			})
		}
		return err
	})
}

// unpack copies the manifests into one nameless file, so that no name in the archive becomes a path and nothing is left behind.
func (f *Folder) unpack(archive *os.File, size int64, found index) (err error) {
	if f.spill, err = os.CreateTemp("", "netop-gather-"); err != nil {
		return err
	}
	_ = os.Remove(f.spill.Name()) // Windows refuses, and Close tries again
	var offset int64
	keep := func(content io.Reader) (opener, error) {
		start := offset
		n, err := io.Copy(f.spill, io.LimitReader(content, maxFileBytes+1))
		if offset += n; offset > maxUnpacked {
			err = errors.New("its manifests are over the limit of 8 GiB")
		}
		return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(f.spill, start, n)), nil }, err
	}
	var stream io.Reader = archive
	switch formatOf(archive) {
	case "":
		return errors.New("is neither a folder nor a zip, tar, tar.gz or tar.bz2 archive: unpack it first")
	case "application/zip":
		return damaged(unzip(archive, size, found, keep))
	case "bzip2":
		stream = bzip2.NewReader(archive)
	case "application/x-gzip":
		if stream, err = gzip.NewReader(archive); err != nil {
			return damaged(err)
		}
	}
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = found.add(header.Name, func() (opener, error) { return keep(entries) })
		}
		if err != nil {
			return damaged(err)
		}
	}
}

func unzip(archive io.ReaderAt, size int64, found index, keep func(io.Reader) (opener, error)) error {
	entries, err := zip.NewReader(archive, size)
	if err != nil {
		return err
	}
	for _, entry := range entries.File {
		// Some Windows tools write backslashes.
		if err := found.add(strings.ReplaceAll(entry.Name, `\`, "/"), func() (opener, error) {
			content, err := entry.Open()
			if err != nil {
				return nil, err
			}
			defer content.Close()
			return keep(content)
		}); err != nil {
			return err
		}
	}
	return nil
}

func damaged(err error) error {
	if err != nil {
		return fmt.Errorf("the archive cannot be read to its end: %w", err)
	}
	return nil
}

// Close frees what an archive was unpacked into.
func (f *Folder) Close() {
	if f.spill != nil {
		_ = f.spill.Close()
		_ = os.Remove(f.spill.Name())
	}
}
