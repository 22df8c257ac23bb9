// Package plan reads and checks the inputs of a run. It changes nothing, so a dry run makes the same plan as a real one.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agentrun-dev/agentrun/internal/fspath"
	"github.com/agentrun-dev/agentrun/internal/input"
	"github.com/agentrun-dev/agentrun/internal/price"
	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/agent/transcript"
	"github.com/agentrun-dev/agentrun/runner/internal/confine"
	"github.com/agentrun-dev/agentrun/runner/internal/credential"
	"github.com/agentrun-dev/agentrun/runner/internal/host"
	"github.com/agentrun-dev/agentrun/runner/internal/model/budget"
	"github.com/agentrun-dev/agentrun/runner/internal/plan/env"
	"github.com/agentrun-dev/agentrun/runner/internal/scratch"
	"github.com/agentrun-dev/agentrun/runner/internal/step"
	"github.com/agentrun-dev/agentrun/runner/internal/workspace"
	"github.com/agentrun-dev/agentrun/runner/internal/workspace/briefing"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// maxPricesBytes bounds a price file.
const maxPricesBytes = 1 << 20

// Request is what a plan is made from.
type Request struct {
	Spec *protocol.Spec
	Host host.Host
	// Masker is told of each secret that the plan reads.
	Masker *credential.Masker
	// Warn is told of trouble with an input that is read again during the run.
	Warn func(error)
	// Raw names a file for the CLI's own output, or is "".
	Raw string
	// Runtime, if set, takes the place of the one that the Spec names.
	Runtime agent.Runtime
}

// Plan is a Spec with its inputs read and checked. Nothing changes it once it is made.
type Plan struct {
	Spec *protocol.Spec
	Host host.Host
	// Raw names a file for the CLI's own output, or is "".
	Raw  string
	Task Task
	// RetryCLI takes the place of CLI once a check has failed.
	CLI, RetryCLI CLI
	Steps
	Prices   *price.Table
	Network  Network
	Briefing *briefing.Briefing
	Files    *workspace.Plan
	// Sessions is nil unless conversations are saved.
	Sessions *transcript.Store
	Executor step.Executor
	// Paths lacks the directories that only a real run makes.
	Paths confine.Paths
}

// New reads a run's inputs, and checks all that can be checked.
func New(ctx context.Context, request Request) (_ *Plan, err error) {
	if request.Host.Operator == nil { // An operator decides what a run inherits.
		request.Spec = workspace.InheritScripts(*request.Spec)
	}
	spec, h, masker := request.Spec, request.Host, request.Masker
	p := &Plan{Spec: spec, Host: h, Raw: request.Raw}
	runtime, session, err := newSession(request)
	if err != nil {
		return nil, err
	}
	tempParent, err := TempParent(h)
	if err != nil {
		return nil, err
	}
	if p.Task, err = readTask(ctx, spec); err != nil {
		return nil, err
	}
	if p.Prices, err = readPrices(spec); err != nil {
		return nil, err
	}
	if p.Network, err = newNetwork(spec, h, masker); err != nil {
		return nil, err
	}
	if p.Briefing, err = briefing.Load(spec.Context, h.Environ, masker.Add); err != nil {
		return nil, err
	}
	files := workspace.Config{Spec: spec, Host: h, Transcripts: runtime.Info().Transcripts, TempDir: tempParent, Masker: masker}
	if p.Files, err = workspace.NewPlan(files, session.Dir()); err != nil {
		return nil, err
	}
	workDir := p.Files.WorkDir
	if p.Executor, err = newExecutor(spec, h, session, p.Files, tempParent); err != nil {
		return nil, err
	}
	// This comes before newCLI, which takes out of the session the variables that say where a CLI keeps its logins.
	secrets := confine.Secrets{Workspace: p.Files.Hidden, User: confine.UsersSecrets(h, session, workDir)}
	untrusted := slices.Concat([]string{tempParent, workDir}, p.Files.Hidden, h.Writable)
	if err := p.readCredentials(request, runtime, session, untrusted); err != nil {
		return nil, err
	}
	if p.Steps, p.Executor, err = planSteps(ctx, request, p.Files, p.Executor, untrusted); err != nil {
		return nil, err
	}
	if p.Sessions, err = findSessions(spec.Sessions, runtime); err != nil {
		return nil, err
	}

	if login := p.CLI.Access.Login; login != nil {
		secrets.Login = login.Path
	}
	hidden := confine.Hidden(spec, h, workDir, secrets)
	p.Paths = confine.Paths{
		Host: h, WorkDir: workDir, TempParent: tempParent, OffersRepositories: p.Files.OffersRepositories,
		Hidden: hidden, Installation: confine.Installation(p.CLI.Executable, hidden, p.Files.Hidden),
	}
	p.Paths.ServicePorts, p.Paths.ForwardPorts = portsOf(spec)
	if p.Executor.Mode != protocol.SandboxOff {
		err = checkLinks(spec, request.Raw, p.Paths)
	}
	if err = cmp.Or(err, checkRaw(request.Raw)); err != nil {
		return p, err
	}
	return p, tryCloud(ctx, p, untrusted)
}

// readCredentials fills in the routes and the CLIs. untrusted lists the directories that an agent can write.
func (p *Plan) readCredentials(request Request, runtime agent.Runtime, session *env.Session, untrusted []string) (err error) {
	reader := credential.Reader{OnSecret: request.Masker.Add, OnStale: request.Warn, Trusted: func(path string) bool { return !env.Under(untrusted, path) }}
	if p.Network.Routes, err = newRoutes(p.Spec, reader); err != nil {
		return err
	}
	model, err := newConnector(p, reader)
	if err != nil {
		return err
	}
	p.CLI, p.RetryCLI, err = newCLIs(request, runtime, session, model, p.Prices)
	return err
}

// TempParent returns the directory for the temporary directories of this user's runs. It may not exist yet.
func TempParent(h host.Host) (string, error) {
	dir, err := filepath.Abs(h.TempDir)
	return scratch.Parent(fspath.Real(dir)), err
}

func readPrices(spec *protocol.Spec) (_ *price.Table, err error) {
	var extra []byte
	file := spec.Prices
	if !file.IsZero() {
		if extra, err = input.Text("the prices", file, maxPricesBytes); err != nil {
			return nil, err
		}
	}
	prices, err := price.Load(extra)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	prices.Regional = spec.Credentials.Vertex != nil && spec.Credentials.Vertex.Region != "global"
	return prices, nil
}

// checkBudget refuses a limit that could not be kept.
func checkBudget(limits protocol.Limits, access agent.Access, prices *price.Table) error {
	if access.Upstream == nil && (limits.MaxTokens > 0 || limits.MaxCost > 0) {
		return errors.New("a token or cost limit cannot be enforced, because the gateway cannot read this provider's protocol: " +
			"limit the turns or the time instead, or use another provider")
	}
	if access.Model == "" {
		return nil // The ledger checks the model of each call.
	}
	return budget.New(limits, prices).CheckPrice(access.Model)
}
