package sandbox

import (
	"os"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/internal/sandbox/landlock"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Config describes a Box.
type Config struct {
	// Backend is the back end to use. Empty means the first of bubblewrap and landlock that starts.
	Backend protocol.Backend
	// Bubblewrap is the path of bwrap, or empty if it is not installed.
	Bubblewrap string
	// Dir is the command's working directory. It is writable only if a rule says so.
	Dir string

	// Writable paths must exist.
	Writable []string
	// Hidden paths can be neither read nor written. They need not exist, but one that is missing
	// from a writable directory is the command's to create.
	Hidden []string
	// ReadOnly paths are exceptions within hidden or writable ones.
	ReadOnly []string

	// Aliases show directories at other paths too, in this order. Dir may lie in one.
	Aliases []Alias
	// PrivateTmp asks for a /tmp that the command can write, and that ends with it. Only bubblewrap can make one.
	PrivateTmp bool

	// Listeners is the number of TCP listeners to open on the command's 127.0.0.1.
	Listeners uint8
	// Ports are those on the command's localhost that lead outside. In a network of its own the Box listens on them.
	// On a shared one they are left open, whoever listens there.
	Ports []uint16
	// Serves, if set, makes the command a server on these ports, which [Box.Dial] reaches. On a shared network a server
	// can connect only to them and to Ports, and it gets no /dev/shm or /dev/pts, which would then be closed to others.
	Serves []uint16
	// Offline means that the command connects to nothing, so on a shared network it gets no TCP socket.
	Offline bool
	// InPod means that the processes, System V objects and sockets within reach are the run's own and its sidecars'.
	// Under Landlock the command may then use such objects, and the kernel may be as old as Linux 6.1.
	InPod bool
	// The command's standard streams; nil is /dev/null. The caller may close its own after Open.
	Stdin, Stdout, Stderr *os.File

	// kernelABI stands in for the kernel's Landlock ABI version in tests.
	kernelABI func() landlock.ABI
}

// Alias shows Dir at the path At as well, where it covers what is there. The rules for Dir and all beneath it hold at both.
// Only bubblewrap can make one. Under the other back ends At has to be a mount of Dir already.
type Alias struct{ Dir, At string }

// UnavailableError says why no back end could enforce a Config on this machine.
type UnavailableError struct {
	Failures []BackendError
}

// BackendError is one back end's reason for not starting.
type BackendError struct {
	Backend protocol.Backend
	Cause   string
	Cure    string
}

func (e *BackendError) Error() string {
	return string(e.Backend) + ": " + e.Cause + " (" + e.Cure + ")"
}

func (e *UnavailableError) Error() string {
	reasons := make([]string, len(e.Failures))
	for i := range e.Failures {
		reasons[i] = e.Failures[i].Error()
	}
	return "the sandbox cannot start: " + strings.Join(reasons, "; ")
}
