package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// wellKnownSockets may be mounted in from another network namespace, whose sockets /proc does not list.
var wellKnownSockets = []string{
	"/run/docker.sock", "/var/run/docker.sock", "/run/containerd/containerd.sock", "/run/crio/crio.sock",
	"/run/podman/podman.sock", "/run/dbus/system_bus_socket",
}

// outsideSockets returns a hiding rule for each named Unix socket to which this user can connect,
// but for those that the rules make writable. It serves kernels whose Landlock does not cover them.
func outsideSockets(paths rules) (rules, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	table, err := proc.NetUNIX()
	if err != nil {
		return nil, fmt.Errorf("list Unix sockets: %w", err)
	}
	names := append(slices.Clone(wellKnownSockets), os.Getenv("SSH_AUTH_SOCK"))
	for _, row := range table.Rows {
		names = append(names, row.Path)
	}
	slices.Sort(names)

	var found rules
	for _, name := range slices.Compact(names) {
		if !filepath.IsAbs(name) || unix.Access(name, unix.W_OK) != nil {
			continue
		}
		socket := resolve(name).Path
		if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket && paths.covering(socket).Access != writable {
			found = append(found, rule{socket, hidden, file})
		}
	}
	return found, nil
}

// listeningPorts returns the TCP ports on which anything in this network namespace listens.
func listeningPorts() ([]uint16, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	var ports []uint16
	//nolint:staticcheck // Its successor, sock_diag, needs a kernel module that a node may not have.
	for _, list := range []func() (procfs.NetTCP, error){proc.NetTCP, proc.NetTCP6} {
		sockets, err := list()
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A kernel may lack IPv6.
			return nil, fmt.Errorf("list TCP listeners: %w", err)
		}
		for _, socket := range sockets {
			if socket.St == unix.BPF_TCP_LISTEN {
				ports = append(ports, uint16(socket.LocalPort))
			}
		}
	}
	return ports, nil
}
