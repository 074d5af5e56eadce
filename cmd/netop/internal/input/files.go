// Package input reads network configuration from the files that people have: YAML or JSON, one object or many,
// as written by hand, by the installer or by "oc get". Every error names the file, and the field where there is one.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxBytes limits a file. A cluster stores no spec of half that, and dense YAML takes a hundred times its size to parse.
	maxBytes = 2 << 20
	// maxSkimmed limits a file in a folder that is only searched for a Network object, such as another plugin's CRDs.
	maxSkimmed = 64 << 20
)

var (
	errTooLarge     = errors.New("is over the limit of 2 MiB: give only the objects that are needed")
	mentionsNetwork = regexp.MustCompile(`kind["']?\s*:\s*["']?Network["']?\s*([,}#]|(?m:$))`)
)

// Reader reads paths as kubectl's -f does: a file, a folder, or "-" for standard input.
type Reader struct {
	Stdin io.Reader

	stdinUsed bool
}

// walk calls visit for every object at the paths, and reports all that cannot be read.
func (r *Reader) walk(paths []string, visit func(object) (used bool, err error)) error {
	var errs []error
	for _, path := range paths {
		files, inFolder, err := expand(path)
		errs = append(errs, err)
		for _, file := range files {
			source := source{name: displayName(file), inFolder: inFolder, visit: visit}
			data, err := r.read(file)
			switch {
			case err == nil && !inFolder && len(paths) > 1 && len(bytes.TrimSpace(data)) == 0:
				err = errors.New("is empty, as a failed export leaves it") // the other files would be judged without it
			case err == nil:
				err = source.decode(data)
			case errors.Is(err, errTooLarge) && inFolder && !mayHoldNetwork(file):
				err = nil
			}
			errs = append(errs, within(source.name, err))
		}
	}
	return errors.Join(errs...)
}

func mayHoldNetwork(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(Text(file), maxSkimmed))
	return err != nil || len(data) == maxSkimmed || mentionsNetwork.Match(data)
}

// Text reads UTF-8, or the UTF-16 that a byte order mark announces.
func Text(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// expand lists a folder's manifests, leaving out hidden files, and all folders but the installer's two.
func expand(path string) (files []string, inFolder bool, err error) {
	if path == "-" {
		return []string{path}, false, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, false, err
	}
	if !info.IsDir() {
		return []string{path}, false, nil
	}
	entries, err := os.ReadDir(path)
	_, notInstallers := os.Stat(filepath.Join(path, "manifests", "cluster-network-02-config.yml"))
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && notInstallers == nil && (name == "manifests" || name == "openshift") {
			more, _, moreErr := expand(filepath.Join(path, name))
			files, err = append(files, more...), errors.Join(err, moreErr)
		}
		manifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
		if manifest && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, true, err
}

func (r *Reader) read(path string) ([]byte, error) {
	from := r.Stdin
	switch {
	case path != "-":
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err) // the caller names the file
		}
		defer file.Close()
		from = file
	case r.stdinUsed:
		return nil, errors.New(`can be read only once: give "-" for one flag, and files for the others`)
	default:
		r.stdinUsed = true
	}
	data, err := io.ReadAll(io.LimitReader(from, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return io.ReadAll(Text(bytes.NewReader(data)))
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func displayNames(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = displayName(path)
	}
	return strings.Join(names, ", ")
}

// within puts a place before each of the errors joined in err, which print one to a line.
func within(place string, err error) error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s: %w", place, err)
	}
	var errs []error
	for _, each := range joined.Unwrap() {
		errs = append(errs, within(place, each))
	}
	return errors.Join(errs...)
}
