// Package step runs one command of a run in a sandbox of its own: the agent's CLI, or git in the agent's checkout.
// It decides nothing about access, which comes from [confine.Allow].
package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/agentrun-dev/agentrun/runner/internal/confine"
	"github.com/agentrun-dev/agentrun/runner/internal/host"
	"github.com/agentrun-dev/agentrun/runner/internal/plan/env"
	"github.com/agentrun-dev/agentrun/runner/internal/sandbox"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const unconfinedNote = "there is no sandbox, so nothing is enforced: the agent can read, write and reach all that you can"

// Executor starts the steps of one run.
type Executor struct {
	// Mode says what happens where no sandbox can start.
	Mode protocol.SandboxMode
	// RequiredBy names something that the run asks for and that only a sandbox gives, or is "".
	RequiredBy string
	// Backend is the one to use. Empty means the first that starts.
	Backend protocol.Backend
	// Bubblewrap is the path of bwrap, or "" if it is not installed.
	Bubblewrap string
	// InPod means that the run has its processes, sockets and System V objects to itself.
	InPod bool

	// notes say why no sandbox could start when the back end was settled.
	notes []string
	// reason is that of the step that settled the back end.
	reason string
}

// NewExecutor returns the executor for a run. untrusted lists what an agent can write, and so is no place for bwrap.
func NewExecutor(spec *protocol.Spec, h host.Host, untrusted ...string) Executor {
	e := Executor{Mode: cmp.Or(spec.Sandbox.Mode, protocol.SandboxOn), Backend: spec.Sandbox.Backend, InPod: !h.HasUser}
	switch mode, local := spec.Network.Mode, spec.Workspace.Local; {
	case mode != "" && mode != protocol.NetworkFull:
		e.RequiredBy = fmt.Sprintf("the network mode %q", mode)
	case len(spec.Network.Routes) > 0:
		e.RequiredBy = "a route"
	case len(spec.Sandbox.DenyRead) > 0:
		e.RequiredBy = "a denied read"
	case spec.Workspace.Dir != "":
		e.RequiredBy = "the privacy of a workspace's runs"
	case local != nil && local.ReadOnly:
		e.RequiredBy = "a read-only directory"
	}
	// Without bwrap the next back end is tried, and the sandbox names the cure if none starts.
	e.Bubblewrap, _ = env.LookHelper("bwrap", h.Environ, slices.Concat(untrusted, h.Writable))
	return e
}

// Like returns an executor that uses the same back end as step, so that no later step is confined less.
func (e Executor) Like(step *Step) Executor {
	if e.Mode, e.Backend = protocol.SandboxOn, step.Backend(); !step.Sandboxed() {
		e.Mode = protocol.SandboxOff
	}
	e.reason = step.Reason
	return e
}

// Settle returns an executor whose back end is known, for a run that has to know it before its first step.
func (e Executor) Settle(ctx context.Context) (Executor, error) {
	trial, err := e.Open(ctx, confine.Access{Dir: "/"}, Streams{})
	if err != nil {
		return e, err
	}
	e = e.Like(trial)
	e.notes = slices.DeleteFunc(trial.Notes, func(note string) bool { return note == unconfinedNote })
	return e, trial.Close()
}

// Mounts reports whether the steps of a settled executor can be shown a directory at another path.
func (e Executor) Mounts() bool { return e.Backend == protocol.BackendBubblewrap }

// Streams are a command's standard streams. Nil is /dev/null.
type Streams struct{ Stdin, Stdout, Stderr *os.File }

// Step is a sandbox that is ready for one command.
type Step struct {
	*sandbox.Box
	// Notes say that there is no sandbox, if there is none, and why.
	Notes []string
	// Reason says why the back end is not the first choice, or is "".
	Reason string

	reach []confine.Service
	ports []uint16
}

// Open starts a sandbox. The caller may close its own copies of the streams afterwards.
func (e Executor) Open(ctx context.Context, access confine.Access, streams Streams) (*Step, error) {
	return e.OpenServer(ctx, access, nil, streams)
}

// OpenServer is Open for a command that itself listens on some of the ports of access.
func (e Executor) OpenServer(ctx context.Context, access confine.Access, serves []uint16, streams Streams) (_ *Step, err error) {
	others := slices.DeleteFunc(slices.Clone(access.Ports), func(port uint16) bool { return slices.Contains(serves, port) })
	step := &Step{Notes: e.notes, Reason: e.reason, reach: access.Reach, ports: others}
	config := sandbox.Config{
		Backend: e.Backend, Bubblewrap: e.Bubblewrap,
		Dir: access.Dir, Writable: access.Writable, ReadOnly: access.ReadOnly, Hidden: access.Hidden, Listeners: uint8(len(access.Reach)),
		Ports: others, Serves: serves, Offline: access.Offline, InPod: e.InPod, PrivateTmp: access.PrivateTmp,
		Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr,
	}
	for _, alias := range access.Aliases {
		config.Aliases = append(config.Aliases, sandbox.Alias(alias))
	}
	if e.Mode != protocol.SandboxOff {
		step.Box, err = sandbox.Open(ctx, config)
		_, unavailable := errors.AsType[*sandbox.UnavailableError](err)
		switch {
		case err == nil:
			for _, failure := range step.PassedOver() {
				step.Reason = fmt.Sprintf("%s cannot start, because %s", failure.Backend, failure.Cause)
			}
			return step, nil
		case !unavailable, e.Mode == protocol.SandboxOn:
			return nil, err
		case e.RequiredBy != "":
			return nil, fmt.Errorf("%s cannot be enforced: %w", e.RequiredBy, err)
		}
		step.Notes = []string{err.Error()}
	}
	config.Backend, step.Notes = protocol.BackendNone, append(step.Notes, unconfinedNote)
	if step.Box, err = sandbox.Open(ctx, config); err != nil {
		return nil, err
	}
	return step, nil
}

// Command is a program to run to its end.
type Command struct {
	// Argv starts with the program's path, and Env is its whole environment.
	Argv, Env []string
	Streams
}

// Run returns once a command and all its descendants have ended. An error means that it did not run to its end.
func (e Executor) Run(ctx context.Context, access confine.Access, command Command) (exitCode int, err error) {
	step, err := e.Open(ctx, access, command.Streams)
	if err != nil {
		return 0, err
	}
	defer step.Close()
	if err := step.Exec(command.Argv, command.Env); err != nil {
		return 0, err
	}
	select {
	case <-step.Done():
		return step.ExitCode(), nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// Sandboxed reports whether anything confines the step.
func (s *Step) Sandboxed() bool { return s.Backend() != protocol.BackendNone }

// Ports returns those on the step's localhost that are meant to lead outside.
func (s *Step) Ports() []uint16 { return s.ports }

// Listener returns where the step's requests to a service arrive, or nil if it may not reach that service.
func (s *Step) Listener(service confine.Service) net.Listener {
	if at := slices.Index(s.reach, service); at >= 0 {
		return s.Listeners()[at]
	}
	return nil
}
