// Package turn runs an agent's CLI, once for each round. It starts the CLI in a sandbox whose only ways out are the model
// gateway and the egress, supervises it, and enters its output and the gateway's records in a ledger.
package turn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentrun-dev/agentrun/runner/internal/egress"
	"github.com/agentrun-dev/agentrun/runner/internal/events"
	"github.com/agentrun-dev/agentrun/runner/internal/inbox"
	"github.com/agentrun-dev/agentrun/runner/internal/model/budget"
	"github.com/agentrun-dev/agentrun/runner/internal/model/cloud"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
	"github.com/agentrun-dev/agentrun/runner/internal/model/ledger"
	"github.com/agentrun-dev/agentrun/runner/internal/outcome"
	"github.com/agentrun-dev/agentrun/runner/internal/plan"
	"github.com/agentrun-dev/agentrun/runner/internal/site"
	"github.com/agentrun-dev/agentrun/runner/internal/step"
	"github.com/agentrun-dev/agentrun/runner/internal/workspace"
)

// Agent holds what the rounds of one run's agent share.
type Agent struct {
	plan     *plan.Plan
	site     *site.Site
	services egress.Services
	events   *events.Stream
	inbox    *inbox.Inbox
	debug    bool
	budget   *budget.Budget
	warnings warnings

	// The rest is set by the first round. executor then has its back end, and raw is nil unless the CLI's own output is kept.
	executor     step.Executor
	prepared     workspace.Prepared
	instructions []string
	raw          *os.File
	latest       *Turn
}

// Round is what the agent is to do next.
type Round struct {
	// Number counts from 1. The first round has the run's prompt, and each later one has Feedback.
	Number   int
	Feedback outcome.Feedback
	// AfterFailure is set once a check has failed. A round can also be for a message alone.
	AfterFailure bool
	// Earlier is the result of the round before.
	Earlier outcome.Agent
	// Env holds the variables that the set-up has passed on.
	Env map[string]string

	// resumed is set when the CLI is started again within the round. Earlier is then the result of its last process.
	resumed bool
}

// opensRun reports whether the CLI has not run before.
func (r Round) opensRun() bool { return r.Number == 1 && !r.resumed }

// New returns a run's agent. With debug it keeps the CLI's own output, and describes the run on standard error.
func New(p *plan.Plan, place *site.Site, services egress.Services, messages *inbox.Inbox, out *events.Stream, debug bool) *Agent {
	return &Agent{
		plan: p, site: place, services: services, inbox: messages, events: out, debug: debug,
		budget: budget.New(p.Spec.Limits, p.Prices), warnings: watchForWarnings(p), executor: p.Executor,
	}
}

// Executor returns one that confines a step no less than the agent, once a round has been prepared.
func (a *Agent) Executor() step.Executor { return a.executor }

// Prepare makes the CLI ready to start for a round.
func (a *Agent) Prepare(ctx context.Context, round Round) error {
	cli := a.plan.CLI
	if round.AfterFailure {
		cli = a.plan.RetryCLI
	}
	a.latest = &Turn{agent: a, round: round, cli: cli, ledger: ledger.New(ledger.Config{
		Budget: a.budget, Earlier: round.Earlier.Model, Mask: a.events.Masker.Mask, Emit: a.events.Emit,
		KeyCure:          cloud.RefusalCure(cli.Spec.Credentials),
		EveryCallIsATurn: cli.Runtime.Info().EveryCallIsATurn,
		HidesFailures:    cli.Runtime.Info().HidesFailures,
		RefreshesLogin:   cli.Access.Upstream != nil && cli.Access.Upstream.Auth == gateway.AuthCaller,
	})}
	a.latest.courier = newCourier(a.latest.ledger, a.inbox, cli.Runtime.Info())
	if err := a.latest.open(ctx); err != nil || !round.opensRun() {
		return err
	}
	a.executor = a.executor.Like(a.latest.Step)
	return a.openRecords()
}

// openRecords makes what lasts beyond the run. It comes last, so that a rejected run leaves nothing behind.
func (a *Agent) openRecords() (err error) {
	if a.plan.Sessions != nil {
		if err := a.plan.Sessions.Create(); err != nil {
			return err
		}
	}
	rawPath, paths := a.plan.Raw, a.site.Paths
	if a.debug {
		rawPath = cmp.Or(rawPath, filepath.Join(paths.Temp.Root, "raw.jsonl"))
	}
	if rawPath != "" {
		if a.raw, err = createRaw(rawPath, paths.WorkDir); err != nil {
			return fmt.Errorf("cannot create the file for raw output: %w", err)
		}
	}
	if a.debug {
		for _, line := range describeForDebug(a.plan, paths, a.latest.launch.Argv, a.latest.Step) {
			a.events.Stderr("[debug] " + line)
		}
	}
	return nil
}

// Stop ends whatever of the agent is still running.
func (a *Agent) Stop() {
	if a.latest != nil {
		a.latest.stop()
	}
	_ = a.raw.Close()
}

// Close waits for the kernel to take the last sandbox down. That takes a moment, which nobody else should wait for.
func (a *Agent) Close() {
	if a.latest != nil && a.latest.Step != nil {
		_ = a.latest.Step.Close()
	}
}

// Release closes the sandbox of a round that has ended, and frees its ports for the next step. After an error some of
// the agent's processes may be left.
func (a *Agent) Release() error {
	a.latest.stop()
	if a.latest.Step == nil {
		return nil
	}
	return a.latest.Step.Close()
}
