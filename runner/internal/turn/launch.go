package turn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/agent/transcript"
	"github.com/agentrun-dev/agentrun/runner/internal/confine"
	"github.com/agentrun-dev/agentrun/runner/internal/plan"
	"github.com/agentrun-dev/agentrun/runner/internal/scratch"
	"github.com/agentrun-dev/agentrun/runner/internal/step"
	"github.com/agentrun-dev/agentrun/runner/internal/workspace/briefing"
	"github.com/agentrun-dev/agentrun/runner/internal/workspace/instructions"
)

// launch is the CLI's process, and the reader of its output.
type launch struct {
	agent.Launch
	translator agent.Translator
}

// newSetup returns what an adapter is told, short of the gateway, the context and a conversation to resume.
func newSetup(p *plan.Plan, cli plan.CLI, paths confine.Paths, sandbox *step.Step) agent.Setup {
	return agent.Setup{
		Spec: cli.Spec, Access: cli.Access, Env: cli.Session, Executable: cli.Executable,
		Prompt: p.Task.Prompt, Images: p.Task.Images, Schema: p.Task.SchemaText,
		WorkDir: paths.Seen(paths.WorkDir), TempDir: paths.Temp.Temp, StateDir: paths.Temp.State,
		Sandboxed:      sandbox.Sandboxed(),
		OwnHome:        paths.Home != "",
		KeepTranscript: p.Sessions != nil || p.Files.Durable || p.HasRounds || p.Spec.Archived(),
	}
}

// prepareLaunch has the adapter describe the CLI's process, and writes the files that it needs.
func (t *Turn) prepareLaunch(ctx context.Context) (l launch, err error) {
	p, place := t.agent.plan, t.agent.site
	setup := newSetup(p, t.cli, place.Paths, t.Step)
	if t.gateway != nil {
		setup.GatewayURL, setup.Placeholder = "http://"+t.Step.Listener(confine.Gateway).Addr().String(), t.gateway.Placeholder()
	}
	if !t.round.opensRun() {
		setup = continuing(setup, t.cli.Runtime.Info().Transcripts, t.round)
	} else {
		if setup.Resume, err = place.Conversation.Restore(setup.WorkDir); err != nil {
			return l, err
		}
		if t.agent.prepared, err = place.Prepare(); err != nil {
			return l, err
		}
		if p.Spec.Context.RepoInstructions {
			loader := instructions.Loader{Hidden: place.Paths.Hidden, Seen: place.Paths.Seen, Warn: t.agent.events.Warn}
			t.agent.instructions = loader.Load(ctx, t.agent.prepared.Projects)
		}
		if reminder := t.agent.inbox.Reminder(); setup.Resume != nil && reminder != "" {
			setup.Prompt += "\n\n" + reminder
		}
		if news := t.agent.prepared.News; news != "" {
			setup.Prompt += "\n\n" + news
		}
	}
	variables, err := t.variables()
	if err != nil {
		return l, err
	}

	prepared := t.agent.prepared
	if setup.Context, err = p.Briefing.Context(briefing.Surroundings{
		About: prepared.About + aboutChecks(p), Instructions: t.agent.instructions,
		FilesDir: place.Paths.Seen(prepared.ContextDir), Environ: t.cli.Session.Environ(variables), HasRoutes: t.Step.Sandboxed(),
	}); err != nil {
		return l, err
	}
	l.translator = t.courier.prepare(t.cli.Runtime, &setup)
	if l.Launch, err = t.cli.Runtime.Launch(setup); err != nil {
		return l, err
	}
	if err := writeFiles(l.Files, setup.TempDir, setup.StateDir); err != nil {
		return l, fmt.Errorf("cannot write the CLI's files: %w", err)
	}
	maps.Copy(variables, l.Env)
	l.Env = variables
	return l, nil
}

// continuing returns the setup for each start of the CLI after the first, which goes on in the same conversation.
// If the agent has removed that, a new one gets the whole task again.
func continuing(setup agent.Setup, transcripts transcript.Layout, round Round) agent.Setup {
	if setup.Resume, _ = transcripts.Locate(setup.StateDir, round.Earlier.Conclusion.SessionID); setup.Resume == nil {
		setup.Prompt += "\n\nYou have worked on this already, and your files are as you left them. " + round.Feedback.Message
		return setup
	}
	setup.Prompt, setup.Images = round.Feedback.Message, nil
	return setup
}

// variables returns what the CLI has over its session's variables, short of the adapter's own.
func (t *Turn) variables() (map[string]string, error) {
	place := t.agent.site
	variables, err := place.Variables(place.Paths, place.Paths.Temp.Temp)
	if err != nil {
		return nil, err
	}
	getenv := func(name string) string { return cmp.Or(variables[name], t.cli.Session.Get(name)) }
	maps.Copy(variables, t.round.Env)
	if bin := place.Files.View().BinDir; bin != "" {
		variables["PATH"] = getenv("PATH") + ":" + bin
	}
	maps.Copy(variables, place.Files.Serve(t.Step.Listener(confine.Repositories)))
	maps.Copy(variables, t.egress.Variables(getenv))
	maps.Copy(variables, t.cli.Access.Exposed)
	return variables, nil
}

// aboutChecks tells the agent of its services, its routes and the check that its work must pass, so that it can try that itself.
func aboutChecks(p *plan.Plan) string {
	var about strings.Builder
	for _, service := range p.Spec.Services {
		fmt.Fprintf(&about, "The service %q is running on localhost, at the ports %v.\n", service.Name, service.Ports)
	}
	for _, route := range p.Network.Routes.Routes {
		if !route.Exact { // An MCP server's route is for the CLI.
			fmt.Fprintf(&about, "You may send these requests, and any below that path, with no credential of your own: %s\n", route)
		}
	}
	if script := p.Spec.Verify.Run; script != "" {
		fmt.Fprintf(&about, "When you are done, your work has to pass this script:\n%s\n", strings.TrimSpace(script))
	}
	return about.String()
}

// writeFiles writes an adapter's files, each under one of dirs.
func writeFiles(files map[string][]byte, dirs ...string) error {
	for path, content := range files {
		at := slices.IndexFunc(dirs, func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
		if at < 0 {
			return fmt.Errorf("%s is outside the run's directories", path)
		}
		if err := scratch.WriteFile(dirs[at], path[len(dirs[at])+1:], content); err != nil {
			return err
		}
	}
	return nil
}
