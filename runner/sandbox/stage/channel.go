package stage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/agentrun-dev/agentrun/runner/sandbox/landlock"
	"github.com/agentrun-dev/agentrun/runner/sandbox/seccomp"
)

// Plan is the runner's first message, which it sends when its part of the ruleset is complete.
// The stage answers with its listeners, and then with a result.
type Plan struct {
	Settings
	// Writable lists the trees that Remount spares.
	Writable []string
}

// Settings are the part of a Plan that has a fixed size.
type Settings struct {
	Listeners uint8
	// Confine is false for a stage that only cleans up. The other settings then mean nothing.
	Confine bool
	// Remount gives the command read-only mounts, where the stage may mount.
	Remount bool
	// ABI is that of the ruleset, or 0 if there is none.
	ABI landlock.ABI
	// Dev and Proc are the rights to add for a /dev and a /proc that the runner cannot see.
	Dev, Proc landlock.Rights
	Seccomp   seccomp.Policy
}

// Command is the runner's second message. The stage answers with a result, and later with the
// exit code as a number. Meanwhile each number from the runner is a signal for the command.
type Command struct {
	Dir       string
	Argv, Env []string
}

// Channel joins the runner and the stage. A message is a list of strings of any bytes, as paths and arguments are.
// JSON cannot carry those, and setting gob up takes longer than all the stage's own work.
type Channel struct{ Conn io.ReadWriter }

var wire = binary.NativeEndian

func (c Channel) send(fields ...string) error {
	message := wire.AppendUint32(nil, 0)
	for _, field := range fields {
		message = append(wire.AppendUint32(message, uint32(len(field))), field...)
	}
	wire.PutUint32(message, uint32(len(message)-4))
	_, err := c.Conn.Write(message)
	return err
}

var errGarbled = errors.New("a garbled message between the runner and its sandbox stage")

// receive returns the next message, which must have at least so many fields. It reads nothing beyond it.
func (c Channel) receive(least int) (fields []string, err error) {
	var size uint32
	if err := binary.Read(c.Conn, wire, &size); err != nil {
		return nil, err
	}
	rest, err := io.ReadAll(io.LimitReader(c.Conn, int64(size)))
	if err != nil {
		return nil, err
	}
	if len(rest) < int(size) {
		return nil, io.ErrUnexpectedEOF
	}
	for len(rest) >= 4 && int(wire.Uint32(rest)) <= len(rest)-4 {
		end := 4 + wire.Uint32(rest)
		fields, rest = append(fields, string(rest[4:end])), rest[end:]
	}
	if len(rest) > 0 || len(fields) < least {
		return nil, errGarbled
	}
	return fields, nil
}

// SendPlan sends the runner's first message.
func (c Channel) SendPlan(p Plan) error {
	settings, err := binary.Append(nil, wire, p.Settings)
	if err != nil {
		return err
	}
	return c.send(append([]string{string(settings)}, p.Writable...)...)
}

func (c Channel) receivePlan() (p Plan, err error) {
	fields, err := c.receive(1)
	if err != nil {
		return p, err
	}
	p.Writable = fields[1:]
	_, err = binary.Decode([]byte(fields[0]), wire, &p.Settings)
	return p, err
}

// SendCommand sends the runner's second message.
func (c Channel) SendCommand(cmd Command) error {
	if err := c.send(append([]string{cmd.Dir}, cmd.Argv...)...); err != nil {
		return err
	}
	return c.send(cmd.Env...)
}

func (c Channel) receiveCommand() (cmd Command, err error) {
	fields, err := c.receive(2)
	if err != nil {
		return cmd, err
	}
	cmd.Dir, cmd.Argv = fields[0], fields[1:]
	cmd.Env, err = c.receive(0)
	return cmd, err
}

// sendResult tells the runner how a step went, and passes its error on.
func (c Channel) sendResult(err error) error {
	if err != nil {
		return errors.Join(err, c.send(err.Error()))
	}
	return c.send()
}

// ReceiveResult returns the error of the stage's last step.
func (c Channel) ReceiveResult() error {
	failure, err := c.receive(0)
	if err != nil {
		return fmt.Errorf("the sandbox stage is gone: %w", err)
	}
	if len(failure) > 0 {
		return errors.New(failure[0])
	}
	return nil
}

// SendNumber sends a signal or an exit code.
func (c Channel) SendNumber(n int) error { return c.send(strconv.Itoa(n)) }

// ReceiveNumber returns a signal or an exit code.
func (c Channel) ReceiveNumber() (int, error) {
	fields, err := c.receive(1)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(fields[0])
}
