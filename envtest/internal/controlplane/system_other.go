//go:build !unix

package controlplane

import (
	"errors"
	"fmt"
	"io"
	"syscall"
)

func inProcessGroup(int) *syscall.SysProcAttr { return nil }

func reservePort() (int, io.Closer, error) {
	return 0, nil, fmt.Errorf("%w: the servers need a Unix system", errors.ErrUnsupported)
}
