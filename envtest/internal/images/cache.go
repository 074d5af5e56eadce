package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The nodes' operating system, which is also the base of an image that names no other.
const (
	debianRelease  = "trixie"
	debianPackages = "busybox,ca-certificates,conntrack,containerd,containernetworking-plugins,curl,ethtool,iproute2," +
		"iptables,iputils-ping,jq,nftables,nginx,openssl,openvswitch-switch,procps,runc"
)

// Cache holds unpacked filesystems, which are never changed.
type Cache struct {
	Folder string
	// Progress is told of slow work.
	Progress io.Writer
}

// Debian returns the folder of the nodes' root filesystem, which it makes the first time.
func (c Cache) Debian(ctx context.Context) (string, error) {
	name := fmt.Sprintf("debian-%s-%.4x", debianRelease, sha256.Sum256([]byte(debianPackages)))
	return c.once(ctx, name, func(folder string) error {
		if _, err := exec.LookPath("debootstrap"); err != nil {
			return fmt.Errorf("real nodes need debootstrap once: install the packages debootstrap and debian-archive-keyring: %w", err)
		}
		fmt.Fprintf(c.Progress, "envtest: installing Debian %s for the nodes into %s (once, some minutes)\n", debianRelease, c.Folder)
		// The namespaces take its mounts and daemons with them, however it ends.
		return run(exec.CommandContext(ctx, "unshare", "--mount", "--pid", "--fork", "--kill-child",
			"debootstrap", "--variant=minbase", "--include="+debianPackages, debianRelease, folder))
	})
}

// once fills an entry under a file lock, since test packages start at the same moment.
func (c Cache) once(ctx context.Context, name string, fill func(folder string) error) (string, error) {
	if err := os.MkdirAll(c.Folder, 0o700); err != nil { // it holds setuid programs
		return "", err
	}
	entry := filepath.Join(c.Folder, name)
	lock := flock.New(entry + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(entry); err == nil {
		return entry, nil
	}
	draft := entry + ".draft"
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, openFolder)); err != nil {
		return "", err
	}
	if err := fill(draft); err != nil {
		return "", errors.Join(err, os.RemoveAll(draft))
	}
	return entry, os.Rename(draft, entry)
}

func run(command *exec.Cmd) error {
	output, err := command.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("%s: %w:\n%s", command, err, strings.Join(lines[max(0, len(lines)-10):], "\n"))
	}
	return nil
}
