// Package flags declares the flags that the agentrun command and the kubectl plugin share, each with its help text and
// its parser. It does not import Kubernetes.
//
// The flags fill in a [protocol.Spec]. The agentrun command runs that Spec, and the plugin maps it to an AgentRun. So a
// new field needs its flag here, and one line in the plugin's manifest.go. Each method returns one group of flags, to
// which a program adds those that only it has. The first line of a help text is all that -h shows.
package flags

import (
	"github.com/spf13/pflag"

	"github.com/agentrun-dev/agentrun/internal/cmdline"
	"github.com/agentrun-dev/agentrun/internal/output"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Run holds the values of a run's flags. A flag that is not given leaves its field alone.
type Run struct {
	Spec protocol.Spec
	Git  Git
}

// PromptFlags give the task.
func (r *Run) PromptFlags() *pflag.FlagSet {
	set, spec := cmdline.NewGroup("Prompt"), &r.Spec
	set.Var(cmdline.Once(&spec.Prompt.Text), "prompt", "The task, as `TEXT`\nWith no task given, standard input is read")
	set.Var(cmdline.Once(&spec.Prompt.File.Path), "prompt-file", "Read the task from `FILE`")
	set.StringVar(&spec.OutputSchema.Path, "output-schema", "", "Check the answer against the JSON Schema in `FILE`")
	return set
}

// ModelFlags choose the model and limit the run.
func (r *Run) ModelFlags() *pflag.FlagSet {
	set, spec, limits := cmdline.NewGroup("Model and limits"), &r.Spec, &r.Spec.Limits
	set.StringVar(&spec.Model, "model", "", "The model's `ID`, as the agent's CLI names it")
	set.StringVar(&spec.Effort, "effort", "", "The `LEVEL` of reasoning effort")
	set.StringVar(&spec.Credentials.Endpoint, "endpoint", "", "Send model calls to `URL`, not to the provider")
	set.BoolVar(&spec.NoSubagents, "no-subagents", false, "Keep the agent from starting subagents")
	set.Var(Time(&limits.Timeout), "timeout", "Stop after `TIME` (default 1h)\nA time is written like 600 (seconds), 10m or 30d")
	set.Var(Time(&limits.IdleTimeout), "idle-timeout", "Stop after `TIME` of silence (default 30m)")
	set.Var(Time(&limits.StartTimeout), "start-timeout", "Allow `TIME` to fetch repositories (default 10m)")
	set.Var(cmdline.Parsed(&limits.ProviderWait, parseWait), "provider-wait", "Wait `TIME` for a provider's outage (default 15m)\n0 means no waiting")
	set.Var(cmdline.Parsed(&limits.MaxTurns, parseCount), "max-turns", "Stop after `N` model calls by the main agent")
	set.Var(cmdline.Parsed(&limits.MaxTokens, parseCount), "max-tokens", "Stop after `N` tokens\nCached tokens and subagents count")
	set.Var(cmdline.Parsed(&limits.MaxCost, parseCost), "max-cost", "Stop after spending `USD` dollars")
	return set
}

// SandboxFlags say what the agent may read and reach.
func (r *Run) SandboxFlags() *pflag.FlagSet {
	set, sandbox, network := cmdline.NewGroup("Sandbox, network and reads"), &r.Spec.Sandbox, &r.Spec.Network
	set.Var(cmdline.OneOf(&network.Mode, protocol.NetworkNone, protocol.NetworkCustom, protocol.NetworkFull), "network",
		"Network `MODE`: none, custom or full\n"+
			"none    the model only (default)\n"+
			"custom  also each --allow-host\n"+
			"full    any public host")
	set.StringArrayVar(&network.AllowHosts, "allow-host", nil,
		"Let the agent reach `HOST[:PORT]` (repeatable)\n"+
			"*.example.com matches subdomains only\n"+
			"No port means 80 and 443")
	set.Var(Forwards(&network.Forwards), "forward",
		"Forward `PORT:HOST:PORT` (repeatable)\n"+
			"localhost:PORT in the sandbox leads to\n"+
			"HOST:PORT, for clients that know no proxy")
	set.Var(Routes(&network.Routes), "route",
		"Send a token to `URL=FILE` (repeatable)\n"+
			"The proxy adds it to GET and HEAD below URL\n"+
			"'GET,PUT URL=FILE' names other methods")
	set.StringArrayVar(&sandbox.DenyRead, "deny-read", nil,
		"Hide `PATH` from the agent (repeatable)\n"+
			"A home's usual credentials are always hidden")
	set.Var(cmdline.OneOf(&sandbox.Mode, protocol.SandboxOn, protocol.SandboxRelax, protocol.SandboxOff), "sandbox",
		"Sandbox `MODE`: on, relax or off\n"+
			"on     refuse to run without one (default)\n"+
			"relax  use one if one can start\n"+
			"off    use none")
	return set
}

// EnvironmentFlags set the agent's variables.
func (r *Run) EnvironmentFlags() *pflag.FlagSet {
	set := cmdline.NewGroup("Session environment")
	set.Var(cmdline.Repeated(&r.Spec.Environment.Vars, toVar), "env", "Set a variable, as `NAME=VALUE` (repeatable)")
	return set
}

// ContextFlags say what the agent is given besides its task.
func (r *Run) ContextFlags() *pflag.FlagSet {
	set, context := cmdline.NewGroup("Context"), &r.Spec.Context
	set.StringVar(&context.BriefFile.Path, "brief", "", "Add `FILE` to the standing instructions")
	set.BoolVar(&context.RepoInstructions, "repo-instructions", false, "Add AGENTS.md and CLAUDE.md, as text\nOn with --repo, unless you give =false")
	return set
}

// OutputFlags choose how events are printed. The format stays empty if it is not given, and the help names piped as
// the default for output that is not a terminal.
func OutputFlags(format *output.Format, piped output.Format) *pflag.FlagSet {
	set := cmdline.NewGroup("Output")
	set.Var(cmdline.OneOf(format, output.Formats...), "format",
		"Output `FORMAT`: rich, text or jsonl\n"+
			"rich   a live view\n"+
			"text   one line for each event\n"+
			"jsonl  one JSON object for each event\n"+
			"Default: rich on a terminal, else "+string(piped))
	return set
}
