package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/envtest/internal/binaries"
)

const etcdFolder = "etcd"

// CopyData is for [Options.Seed]. It copies etcd's files as a crash would leave them, which etcd
// recovers from by design. The caller first reads something that only etcd can answer: that
// waits for the log, to which etcd may add a write only after it has acknowledged it.
func (p *ControlPlane) CopyData(folder string) error {
	data := os.DirFS(filepath.Join(p.group.folder, etcdFolder))
	err := p.group.whilePaused(binaries.Etcd, func() error {
		return fs.WalkDir(data, ".", func(name string, entry fs.DirEntry, err error) error {
			switch target := filepath.Join(folder, name); {
			case err != nil:
				return err
			case entry.IsDir():
				return os.Mkdir(target, 0o700)
			case filepath.Ext(name) == ".tmp": // the next log file, which is empty
				return nil
			default:
				return copySparse(data, name, target)
			}
		})
	})
	if err != nil {
		return fmt.Errorf("copying etcd's data: %w", err)
	}
	return nil
}

// copySparse writes no block of zeros, which are most of the 64 MB that etcd allots to its log.
func copySparse(from fs.FS, name, target string) (err error) {
	in, err := from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	const blockSize = 128 << 10
	block, zeros := make([]byte, blockSize), make([]byte, blockSize)
	for offset := int64(0); ; {
		n, err := in.Read(block)
		if errors.Is(err, io.EOF) {
			return out.Truncate(offset)
		}
		if err == nil && !bytes.Equal(block[:n], zeros[:n]) {
			_, err = out.WriteAt(block[:n], offset)
		}
		if err != nil {
			return err
		}
		offset += int64(n)
	}
}
