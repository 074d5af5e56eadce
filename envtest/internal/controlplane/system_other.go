//go:build !unix

package controlplane

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

func inProcessGroup(int) *syscall.SysProcAttr { return nil }

func pause(*os.Process) (func() error, error) { return nil, errors.ErrUnsupported }

func reservePort() (int, io.Closer, error) {
	return 0, nil, fmt.Errorf("%w: the servers need a Unix system", errors.ErrUnsupported)
}
