// Package binaries finds the Kubernetes servers, and installs them once if it must.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// The servers that every cluster needs.
const (
	APIServer = "kube-apiserver"
	Etcd      = "etcd"
)

// PinnedMinor is that of the Kubernetes which is installed unless another is asked for.
const PinnedMinor = 34

const (
	condaVersion    = "1.34.3"
	condaKubernetes = "kubernetes-server="
	condaEtcd       = "etcd=3.4.16"
	downloadVersion = "1.34.1" // controller-runtime does not publish every patch release
	marker          = "installed"

	remedy = "install micromamba, or run `micromamba create -p DIR -c conda-forge " + condaKubernetes + condaVersion + " " + condaEtcd +
		"` elsewhere, or unpack a Kubernetes server release and etcd; then set KUBEBUILDER_ASSETS to the folder that holds the programs"
)

// ErrNotFound means that a program is neither there nor could be installed.
var ErrNotFound = errors.New("program not found")

// Finder says where to look.
type Finder struct {
	// Assets is the user's own folder, if any.
	Assets string
	// Version is such as 1.33 or 1.33.4. Empty: whatever Assets holds, or else the pinned one.
	Version string
	// Cache is where installs go. Empty: in the user's cache folder.
	Cache string
	// IndexURL lists controller-runtime's downloads. Empty: its own index.
	IndexURL string
	// Progress is told of an install.
	Progress io.Writer
}

// FromEnvironment returns the Finder that the user's environment asks for.
func FromEnvironment() Finder {
	return Finder{Assets: os.Getenv("KUBEBUILDER_ASSETS"), IndexURL: os.Getenv("ENVTEST_INDEX_URL"), Progress: os.Stderr}
}

// source is one way to install programs.
type source struct {
	name, version string
	// root is complete once it holds the marker. bin is a pattern for the folder in it that has the programs.
	root, bin string
	install   func(ctx context.Context, root, version string) error
}

func (s source) program(name string) (string, error) {
	folders, _ := fs.Glob(os.DirFS(s.root), s.bin) // the patterns are sound
	return executable(filepath.Join(s.root, append(folders, s.bin)[0]), name)
}

// satisfies tells whether a version such as 1.34.3 is one that was asked for.
func (f Finder) satisfies(version string) bool {
	return f.Version == "" || strings.HasPrefix(version+".", f.Version+".")
}

// assetsSatisfy is true too of a folder whose API server cannot be asked, so that its error is reported.
func (f Finder) assetsSatisfy(ctx context.Context) bool {
	path, err := executable(f.Assets, APIServer)
	if err != nil || f.Version == "" {
		return true
	}
	output, err := exec.CommandContext(ctx, path, "--version").Output()
	return err != nil || f.satisfies(regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(output)))
}

// orAsked is a pinned version, or the one that was asked for if that will not do.
func (f Finder) orAsked(pinned string) string {
	if f.satisfies(pinned) {
		return pinned
	}
	return f.Version
}

// Find returns the absolute path of a program.
func (f Finder) Find(ctx context.Context, name string) (string, error) {
	path, err := f.find(ctx, name)
	if err != nil {
		return "", fmt.Errorf("%s: %w: %w\nTo get it, %s", name, ErrNotFound, err, remedy)
	}
	return path, nil
}

func (f Finder) find(ctx context.Context, name string) (string, error) {
	if name != filepath.Base(name) {
		return "", errors.New("want a program's name, such as kube-proxy")
	}
	essential := name == APIServer || name == Etcd
	if f.Assets != "" && f.assetsSatisfy(ctx) {
		// Such a folder often holds only the essential two; the others may come from elsewhere.
		if path, err := executable(f.Assets, name); err == nil {
			return path, nil
		} else if essential {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS: %w", err)
		}
	}
	if f.Cache == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		f.Cache = filepath.Join(home, "netop-envtest")
	}
	version := f.orAsked(condaVersion)
	sources := []source{{"conda-forge", version, filepath.Join(f.Cache, version), "bin", installFromConda}}
	if essential {
		version, bin := f.orAsked(downloadVersion), "*-"+runtime.GOOS+"-"+runtime.GOARCH
		sources = append(sources, source{"controller-runtime's downloads", version, filepath.Join(f.Cache, "download-"+version), bin, f.download})
	}
	for _, s := range sources {
		if s.installed() {
			return s.program(name)
		}
	}
	var failures []error
	for _, s := range sources {
		err := f.installOnce(ctx, s)
		if err == nil {
			return s.program(name)
		}
		failures = append(failures, fmt.Errorf("installing from %s: %w", s.name, err))
	}
	return "", errors.Join(failures...)
}

func (s source) installed() bool {
	_, marked := os.Stat(filepath.Join(s.root, marker))
	_, present := s.program(APIServer)
	return marked == nil && present == nil
}

// installOnce holds a file lock, since test packages start at the same moment.
func (f Finder) installOnce(ctx context.Context, s source) error {
	if err := os.MkdirAll(f.Cache, 0o750); err != nil {
		return err
	}
	lock := flock.New(s.root + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if s.installed() {
		return nil
	}
	if err := os.RemoveAll(s.root); err != nil { // what an interrupted install left
		return err
	}
	fmt.Fprintf(f.Progress, "envtest: installing Kubernetes %s servers from %s into %s (once)\n", s.version, s.name, s.root)
	if err := s.install(ctx, s.root, s.version); err != nil {
		fmt.Fprintf(f.Progress, "envtest: that failed: %v\n", err)
		return errors.Join(err, os.RemoveAll(s.root))
	}
	return os.WriteFile(filepath.Join(s.root, marker), nil, 0o600)
}

func installFromConda(ctx context.Context, root, version string) error {
	install := exec.CommandContext(ctx, "micromamba", "create", "-y", "-q", "-p", root, "-c", "conda-forge", condaKubernetes+version, condaEtcd)
	if output, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("%s%s, which it may not have: %w %s", condaKubernetes, version, err, output)
	}
	return nil
}

// download uses controller-runtime, which downloads only as the first step of a start
// and takes no context. An argument that does not parse ends that start before anything runs.
func (f Finder) download(ctx context.Context, root, version string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	environment := &envtest.Environment{
		UseExistingCluster:           new(false),
		DownloadBinaryAssets:         true,
		DownloadBinaryAssetsVersion:  version,
		DownloadBinaryAssetsIndexURL: f.IndexURL,
		BinaryAssetsDirectory:        root,
	}
	environment.ControlPlane.Etcd = &envtest.Etcd{DataDir: root, Args: []string{"{{"}}
	if _, err := environment.Start(); environment.ControlPlane.GetAPIServer().Path == "" {
		return err
	}
	return nil
}

func executable(folder, name string) (string, error) {
	path, err := filepath.Abs(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}
