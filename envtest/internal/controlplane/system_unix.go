//go:build unix

package controlplane

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// inProcessGroup joins a leader's group, or with zero leads a new one.
func inProcessGroup(leader int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pgid: leader}
}

// pause returns once every thread of a child has stopped.
func pause(child *os.Process) (resume func() error, err error) {
	if err := child.Signal(unix.SIGSTOP); err != nil {
		return nil, err
	}
	resume = func() error { return child.Signal(unix.SIGCONT) }
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(child.Pid, nil, unix.WUNTRACED, nil)
	}
	if err != nil {
		return nil, errors.Join(err, resume())
	}
	return resume, nil
}

// reservePort binds a loopback port without listening on it. The API server may
// share it; nobody else is given it, even while the API server is down.
func reservePort() (int, io.Closer, error) {
	syscall.ForkLock.RLock()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return 0, nil, err
	}
	reservation := os.NewFile(uintptr(socket), "port reservation")
	// Sharing is allowed only after the bind, which could otherwise pick another cluster's port.
	err = errors.Join(
		unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1))
	address, nameErr := unix.Getsockname(socket)
	bound, ok := address.(*unix.SockaddrInet4)
	if err != nil || !ok {
		return 0, nil, errors.Join(err, nameErr, reservation.Close())
	}
	return bound.Port, reservation, nil
}
