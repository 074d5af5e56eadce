package machine

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"

	"github.com/godbus/dbus/v5"
)

// playSystemd accepts every call on systemd's private socket, and does nothing.
// Node daemons such as ovnkube subscribe there to hear of the kubelet's restarts, and do not start without.
func playSystemd(socket string) (io.Closer, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // it goes with the machine's /run
	go func() {
		for {
			peer, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer peer.Close()
				if requests := bufio.NewReader(peer); greet(requests, peer) == nil {
					acknowledge(requests, peer)
				}
			}()
		}
	}()
	return listener, nil
}

// greet is the server's side of D-Bus authentication.
func greet(requests *bufio.Reader, peer io.Writer) error {
	for {
		line, err := requests.ReadString('\n')
		reply := "OK " + strings.Repeat("0", 32)
		switch command := strings.Trim(line, "\x00\r\n"); {
		case err != nil || command == "BEGIN":
			return err
		case command == "AUTH":
			reply = "REJECTED EXTERNAL"
		case command == "NEGOTIATE_UNIX_FD":
			reply = "ERROR"
		}
		if _, err := io.WriteString(peer, reply+"\r\n"); err != nil {
			return err
		}
	}
}

func acknowledge(requests io.Reader, peer io.Writer) {
	for {
		call, err := dbus.DecodeMessage(requests)
		if err != nil {
			return
		}
		reply := dbus.Message{Type: dbus.TypeMethodReply, Headers: map[dbus.HeaderField]dbus.Variant{dbus.FieldReplySerial: dbus.MakeVariant(call.Serial())}}
		if reply.EncodeTo(peer, binary.LittleEndian) != nil {
			return
		}
	}
}
