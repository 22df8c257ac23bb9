// Package acp adapts any agent that speaks the Agent Client Protocol, as its client.
//
// One adapter serves them all. A preset says what is particular to one agent: its command, and how it is pointed at the
// gateway. The runtime acp makes its preset from the run's Spec.
//
// The agent is offered neither files nor terminals, because the runner would have to serve those from outside the sandbox.
// Its word is not taken for usage or for the model's failures, which the gateway reports.
package acp

import (
	"path/filepath"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/agent/transcript"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Runtime is the adapter, with a preset.
type Runtime struct{ preset preset }

// preset is all that is particular to one agent.
type preset struct {
	info agent.Info
	// sessionsDir is where the agent keeps its conversations, relative to the state directory.
	sessionsDir string
	// mainFile returns a pattern for a session's own file there. It is nil unless that is text.
	mainFile func(id string) string
	// provider says whom a run's model calls go to, or refuses a run that the agent cannot do.
	provider func(spec *protocol.Spec) (provider, error)
	// launch returns the agent's arguments, variables and files.
	launch func(setup agent.Setup) agent.Launch

	// These are set if launch names the model, the effort and the MCP servers. Otherwise the protocol does.
	passesModel, passesEffort, passesServers bool
	// escape, if set, keeps the agent from expanding anything in the variables and headers of an MCP server.
	escape func(string) string
	// keepsDirectory is set if the agent would run a continued session's commands in the directory where that began.
	keepsDirectory bool
	// reusesIDs is set if the agent may give the sessions of two runs one ID, as one that counts them does.
	reusesIDs bool
	// titleIsCommand is set if the title of a shell tool's call is its command.
	titleIsCommand bool
	// notices is set if the agent sends words of its own among the model's.
	notices *notices
}

// Presets returns the agents that have a runtime of their own name.
func Presets() []agent.Runtime {
	return []agent.Runtime{Runtime{gemini()}, Runtime{opencode()}, Runtime{copilot()}}
}

// Info implements agent.Runtime.
func (r Runtime) Info() agent.Info {
	info := r.preset.info
	info.EveryCallIsATurn, info.HidesFailures, info.MakesSideCalls, info.Optional = true, true, true, true
	info.Transcripts = transcript.Layout{Root: r.preset.sessionsDir, DirPrefix: "session-", WholeRoot: true, Main: r.preset.mainFile}
	return info
}

// Launch implements agent.Runtime.
func (r Runtime) Launch(setup agent.Setup) (agent.Launch, error) {
	launch := r.preset.launch(setup)
	launch.Argv = append(append([]string{setup.Executable}, launch.Argv...), setup.Spec.Args...)
	launch.AddFile(filepath.Join(setup.StateDir, r.preset.sessionsDir)+"/", nil)
	launch.BriefWithSkills(setup) // This adds the skills' files. The brief goes in the prompt.
	launch.Stdin = initializeLine()
	return launch, nil
}
