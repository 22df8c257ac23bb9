// Package agent is the interface between the runner and an agent's CLI. A [Runtime] is the adapter for one CLI.
//
// Each subpackage adapts one CLI, and is the only code that knows its flags, files and output lines.
// Adapters change nothing on disk: [Runtime.Connect] and [Runtime.Launch] return descriptions, which the runner
// carries out. So a dry run takes the same path as a real run.
package agent

import (
	"encoding/json"

	"github.com/agentrun-dev/agentrun/internal/input"
	"github.com/agentrun-dev/agentrun/runner/internal/agent/transcript"
	"github.com/agentrun-dev/agentrun/runner/internal/credential"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Runtime adapts one agent CLI.
type Runtime interface {
	Info() Info
	// Connect checks what spec asks of this CLI, and works out how it reaches its model. It takes every key
	// and base URL that it knows of out of env, so that the agent never holds one.
	Connect(spec *protocol.Spec, given Secrets, env Environment) (Access, error)
	// Launch describes the CLI's process.
	Launch(setup Setup) (Launch, error)
	// NewTranslator returns the reader of one run's output.
	NewTranslator(setup Setup) Translator
}

// ModelMatcher is a [Runtime] whose CLI matches a model's name loosely, and so may choose another model.
type ModelMatcher interface {
	// CheckModelName checks the form of a name.
	CheckModelName(name string) error
	// AskModel describes a process of the CLI that prints the model that it would use, and calls none.
	AskModel(setup Setup) (Launch, error)
	// CheckChosenModel reads that process's output, and returns an error unless it names the run's model.
	CheckChosenModel(setup Setup, output []byte) error
}

// Greeter is a [Runtime] whose CLI answers Launch.Stdin by saying what it is, and calls no model until it is told more.
type Greeter interface {
	// ReadGreeting describes the CLI for a person, if the line is that answer.
	ReadGreeting(line []byte) (description string, ok bool)
}

// Info is what is fixed about a CLI.
type Info struct {
	// Name is the runtime's name in an AgentRun and on the command line.
	Name string
	// Summary is its line in the command's help.
	Summary string
	// Executable is looked up in the session's PATH, and prints its version when given --version.
	Executable string
	MinVersion string
	// Install is the command that installs it. It and MinVersion are "" for a program that the run names.
	Install string
	// Optional is set if the doctor, unless it is asked, should not miss it.
	Optional bool
	// RemovedVariables are path.Match patterns for inherited variables that would change how it logs in.
	RemovedVariables []string
	// UserState returns the paths where the user's own copy keeps logins and conversations.
	// They are unreadable in every run, whatever its runtime.
	UserState func(env Environment) []string
	// Clouds are those that it can use through the gateway.
	Clouds []protocol.Cloud
	// EveryCallIsATurn is set when its output does not mark the start of a turn.
	EveryCallIsATurn bool
	// HidesFailures is set when it may report success whatever became of its model calls, so that the gateway's account decides.
	HidesFailures bool
	// MakesSideCalls is set when even its first call may be one beside the conversation, such as to choose a model.
	MakesSideCalls bool
	// ResumesForMessages is set when it takes no message while it runs, but can be stopped at a model call and resumed with one.
	ResumesForMessages bool
	// Transcripts says where it keeps conversations in its state directory.
	Transcripts transcript.Layout
}

// Environment is the session's variables.
type Environment interface {
	// Get returns a variable's value, or "".
	Get(name string) string
	// Take is Get, and also removes the variable from the session and masks its value if its name marks a secret.
	Take(name string) string
	// Path returns a variable's value as a path, resolved against the work directory, or "".
	Path(name string) string
}

// Secrets are the contents of a Spec's credential files, trimmed. They take precedence over the environment.
type Secrets struct {
	APIKey     string
	OAuthToken string
	// Login is nil unless the Spec names a login file.
	Login *LoginFile
}

// Access is how a CLI reaches its model.
type Access struct {
	// Upstream is nil when the gateway cannot read the provider's protocol. Then the CLI calls it through the proxy.
	Upstream *gateway.Upstream
	// Login is set when the credential is in a login file. The CLI holds a copy if it has to refresh it.
	Login *credential.Login
	// KeyVariable is the variable in which Launch gives the CLI its placeholder. It is set if the CLI tells the
	// kind of its credential by the variable's name.
	KeyVariable string
	// Exposed holds variables with a key that the CLI must have itself, because Upstream is nil.
	Exposed map[string]string
	// Hosts are the HOST[:PORT] rules that the CLI needs in every network mode, such as for refreshing its login.
	Hosts []string
	// Model is the model that the run asks for, as the provider names it, or "" for the CLI's default.
	Model string
	// Source says where the credential came from, for a person. It holds no secret.
	Source string
}

// Setup is what the runner has prepared for a CLI.
type Setup struct {
	Spec       *protocol.Spec
	Access     Access
	Env        Environment
	Executable string
	Prompt     string
	Images     []input.Image
	// Schema is the JSON Schema of the answer, or nil. A CLI that has no option for one is told in the prompt.
	Schema json.RawMessage
	// Context is the brief, the skills and the MCP servers.
	Context Context

	// WorkDir, TempDir and StateDir are absolute and writable. StateDir is the CLI's private state, outside TempDir.
	WorkDir, TempDir, StateDir string
	// Sandboxed is false when nothing confines the CLI, so that it has to use its own safeguards.
	Sandboxed bool
	// OwnHome is set if HOME is a directory that the run has for itself.
	OwnHome bool

	// GatewayURL is the gateway's address, with no path, when Access.Upstream is set.
	GatewayURL string
	// Placeholder stands in for the key, unless the upstream's Auth is AuthCaller.
	Placeholder string

	// TakesMessages is set if a person may send a message while the CLI runs.
	TakesMessages bool
	// KeepTranscript asks the CLI to write its conversation under StateDir.
	KeepTranscript bool
	// Resume is the conversation to continue, already in place under StateDir, or nil.
	Resume *transcript.Restored
}

// Launch describes a CLI's process.
type Launch struct {
	Argv []string
	// Env is set over the session's variables.
	Env map[string]string
	// Stdin is written whole. The input is then closed, unless the translator is a [Dialogue].
	Stdin []byte
	// Files are written before the CLI starts, by absolute path under TempDir or StateDir, readable by their
	// owner alone. A path that ends in a slash is an empty directory.
	Files map[string][]byte
}
