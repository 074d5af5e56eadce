package standin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files is a file system as a node or a container sees it. Paths are absolute.
type Files struct {
	t      T
	root   string
	mounts []mount // parents first
}

type mount struct {
	source, target string
	readOnly       bool
}

// canonical follows the links that every root has.
func canonical(path string) string {
	path = filepath.Join("/", path)
	for link, target := range map[string]string{"/var/run": "/run", "/bin": "/usr/bin", "/sbin": "/usr/sbin", "/lib": "/usr/lib", "/lib64": "/usr/lib64"} {
		if rest, ok := within(path, link); ok {
			return target + rest
		}
	}
	return path
}

func within(path, dir string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, dir)
	return rest, ok && (rest == "" || rest[0] == '/')
}

func (f *Files) addMount(m mount) {
	f.mounts = append(f.mounts, m)
	slices.SortStableFunc(f.mounts, func(a, b mount) int { return strings.Compare(a.target, b.target) })
}

// Path returns where a file really is.
func (f Files) Path(path string) string {
	path = canonical(path)
	for _, m := range slices.Backward(f.mounts) {
		if rest, ok := within(path, m.target); ok {
			return m.source + rest
		}
	}
	return filepath.Join(f.root, path)
}

// Mkdir creates a folder and its parents.
func (f Files) Mkdir(path string) {
	f.t.Helper()
	f.must(os.MkdirAll(f.Path(path), 0o755))
}

// Write creates or replaces a file, also in a volume that the container can only read.
func (f Files) Write(path, content string) {
	f.t.Helper()
	f.write(path, content, 0o644)
}

// Read returns the content of a file, which must exist.
func (f Files) Read(path string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.Path(path))
	f.must(err)
	return string(content)
}

// Exists tells whether there is a file, folder or link.
func (f Files) Exists(path string) bool {
	_, err := os.Lstat(f.Path(path))
	return err == nil
}

// List returns the names in a folder, sorted.
func (f Files) List(path string) []string {
	f.t.Helper()
	entries, err := os.ReadDir(f.Path(path))
	f.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (f Files) write(path, content string, mode os.FileMode) {
	f.t.Helper()
	f.Mkdir(filepath.Dir(path))
	_ = os.Remove(f.Path(path)) // so that a link is replaced, not followed
	f.must(os.WriteFile(f.Path(path), []byte(content), mode))
}

// link makes a link at exactly path, whatever is mounted there.
func (f Files) link(path, target string) {
	f.t.Helper()
	path = filepath.Join(f.root, path)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.Symlink(target, path))
}

func (f Files) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}
