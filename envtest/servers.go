package envtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
)

const kubernetesVersion = "1.34.3"

// findServers returns a folder that holds kube-apiserver and etcd.
func findServers(ctx context.Context) (string, error) {
	if folder := os.Getenv("KUBEBUILDER_ASSETS"); folder != "" {
		return folder, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "netop-envtest", kubernetesVersion)
	if err := os.MkdirAll(filepath.Dir(prefix), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	installed := filepath.Join(prefix, "installed")
	if _, err := os.Stat(installed); err != nil {
		fmt.Fprintf(os.Stderr, "envtest: installing kube-apiserver %s and etcd into %s\n", kubernetesVersion, prefix)
		install := exec.CommandContext(ctx, "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "kubernetes-server="+kubernetesVersion, "etcd")
		if output, err := install.CombinedOutput(); err != nil {
			return "", fmt.Errorf("installing kube-apiserver and etcd: %w: %s; set KUBEBUILDER_ASSETS to a folder that has them", err, output)
		}
		if err := os.WriteFile(installed, nil, 0o600); err != nil {
			return "", err
		}
	}
	return filepath.Join(prefix, "bin"), nil
}
