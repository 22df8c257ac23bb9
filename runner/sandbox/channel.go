package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// The descriptors that the stage starts with.
const (
	channelFD = 3 + iota
	executableFD
	stdinFD
	stdoutFD
	stderrFD
)

// plan is the runner's first message. The stage answers with its listeners and then a result.
type plan struct {
	Backend   protocol.Backend
	Listeners int
	// ABI is the Landlock version to use, or 0 for no Landlock.
	ABI int
	// Paths are the rules for Landlock.
	Paths rules
	// ClosedPorts are the TCP ports to which the command may not connect.
	ClosedPorts []uint16
	// NoUnixSockets leaves the command only connected pairs of them.
	NoUnixSockets bool
}

// command is the runner's second message. The stage answers with a result, and later with the
// exit code. Meanwhile each further message is a signal for the command.
type command struct {
	Argv, Env []string
	Dir       string
}

// result is the outcome of one of the stage's steps.
type result struct {
	Failure string
}

// channel joins the runner and the stage. It speaks gob, which unlike JSON carries paths and
// arguments that are not UTF-8.
type channel struct {
	*net.UnixConn
	*gob.Encoder
	*gob.Decoder
}

// newChannel takes over the socket.
func newChannel(socket *os.File) (*channel, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("not a Unix socket"), conn.Close())
	}
	return &channel{unixConn, gob.NewEncoder(conn), gob.NewDecoder(conn)}, nil
}

func (c *channel) sendResult(err error) error {
	if err != nil {
		return errors.Join(err, c.Encode(result{Failure: err.Error()}))
	}
	return c.Encode(result{})
}

func (c *channel) receiveResult() error {
	var r result
	if err := c.Decode(&r); err != nil {
		return fmt.Errorf("the sandbox stage is gone: %w", err)
	}
	if r.Failure != "" {
		return errors.New(r.Failure)
	}
	return nil
}

// sendListener must come before the stage's first gob message, since the decoder reads ahead.
func (c *channel) sendListener(fd int) error {
	_, _, err := c.WriteMsgUnix([]byte{0}, unix.UnixRights(fd), nil)
	return err
}

func (c *channel) receiveListener() (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := c.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 1 {
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}
