package turn

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/agentrun-dev/agentrun/internal/fspath"
	"github.com/agentrun-dev/agentrun/runner/internal/outcome"
	"github.com/agentrun-dev/agentrun/runner/internal/plan"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// announce emits the events that open a round, and returns what its sandbox enforces.
func (t *Turn) announce() *protocol.Confinement {
	out, p := t.agent.events, t.agent.plan
	if t.round.Number == 1 {
		start := t.startEvent()
		out.Emit(start)
		out.Emit(promptEvent(p))
		return start.Confinement()
	}
	round := fmt.Sprintf("Round %d of %d", t.round.Number, p.Spec.Limits.Rounds())
	if model := p.Spec.Verify.RetryModel; model != "" && t.round.AfterFailure {
		round += " with " + model
	}
	out.Emit(&protocol.StepStart{StepID: t.stepID(), Detail: fmt.Sprintf("%s, because %s.", round, t.round.Feedback.Summary)})
	out.Emit(&protocol.PromptSent{Text: protocol.Nullable(t.round.Feedback.Message), Images: []string{}})
	return t.round.Earlier.Sandbox
}

// conclude emits the event that closes a round after the first.
func (t *Turn) conclude(result outcome.Agent, signal syscall.Signal, began time.Time) {
	if t.round.Number > 1 {
		verdict := outcome.Verdict(outcome.Facts{Agent: result, Signal: signal})
		t.agent.events.Emit(&protocol.StepEnd{
			StepID: t.stepID(), Passed: verdict.Status == protocol.StatusFinished, Detail: verdict.Detail, DurationMS: time.Since(began).Milliseconds(),
		})
	}
}

func (t *Turn) stepID() protocol.StepID {
	return protocol.StepID{Step: protocol.StepAgent, Round: t.round.Number}
}

func (t *Turn) startEvent() *protocol.Start {
	p, paths, sandbox := t.agent.plan, t.agent.site.Paths, t.Step
	notes := slices.Concat(p.CLI.Notes(p.Host), sandbox.Notes, t.agent.site.Notes(sandbox))
	if p.Sessions != nil && sandbox.Sandboxed() && fspath.Within(fspath.Real(p.Sessions.Dir), paths.WorkDir) {
		notes = append(notes, fmt.Sprintf("--session-dir %s is inside the working directory. The agent can change the saved sessions", p.Spec.Sessions.Dir))
	}
	if p.Uncached {
		notes = append(notes, "the set-up is not cached, because only bubblewrap can give each run the same paths here")
	}
	return &protocol.Start{
		Runtime: p.Spec.Runtime,
		Sandbox: sandbox.Backend(), SandboxReason: sandbox.Reason,
		Network: protocol.NetworkState{
			Mode: p.Network.Mode, Allow: append([]string{}, p.Spec.Network.AllowHosts...), Enforced: sandbox.Sandboxed(),
		},
		CredentialsHidden: sandbox.Sandboxed() && p.CLI.Access.KeyHidden(),
		DenyRead:          deniedReads(paths, sandbox),
		Model:             protocol.Nullable(p.Spec.Model),
		Cwd:               paths.WorkDir,
		Argv:              t.launch.Argv,
		Env:               p.CLI.Session.Given(),
		Notes:             notes,
	}
}

func promptEvent(p *plan.Plan) *protocol.PromptSent {
	event := &protocol.PromptSent{Images: []string{}}
	if !p.Spec.Prompt.Secret {
		event.Text = protocol.Nullable(p.Task.Prompt)
	}
	for _, image := range p.Spec.Images {
		event.Images = append(event.Images, image.String())
	}
	return event
}
