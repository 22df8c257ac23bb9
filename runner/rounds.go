package runner

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/agentrun-dev/agentrun/runner/internal/events"
	"github.com/agentrun-dev/agentrun/runner/internal/forge/inert"
	"github.com/agentrun-dev/agentrun/runner/internal/interrupt"
	"github.com/agentrun-dev/agentrun/runner/internal/outcome"
	"github.com/agentrun-dev/agentrun/runner/internal/plan"
	"github.com/agentrun-dev/agentrun/runner/internal/setup"
	"github.com/agentrun-dev/agentrun/runner/internal/site"
	"github.com/agentrun-dev/agentrun/runner/internal/step"
	"github.com/agentrun-dev/agentrun/runner/internal/turn"
	"github.com/agentrun-dev/agentrun/runner/internal/verify"
	"github.com/agentrun-dev/agentrun/runner/internal/workspace/deliver"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const (
	// answerGrace is how long the answer's check may go on after a signal, so that a run which is all but done still succeeds.
	answerGrace = 2 * time.Second
)

// rounds runs the agent and then the checks, until they pass and the work is pushed, or no round is left.
type rounds struct {
	plan     *plan.Plan
	site     *site.Site
	events   *events.Stream
	agent    *turn.Agent
	verifier verify.Verifier
	signals  interrupt.Signals
}

// run returns the facts of the last round, and the work as that left it. env holds the set-up's variables.
func (r rounds) run(env map[string]string) (facts outcome.Facts, work deliver.Work) {
	for round := (turn.Round{Number: 1, Env: env}); ; {
		err := r.prepare(round)
		if signal := r.signals.Received(); err != nil || signal != 0 {
			return unstarted(facts, signal, err), work
		}
		facts = outcome.Facts{
			Rounds: round.Number, EarlierFailure: round.Feedback.Summary, Verify: facts.Verify.Outdated(),
			Verifies: r.plan.Spec.Verify.Run != "", VerifiesClean: r.plan.VerifiesClean,
		}
		facts.Agent, facts.Signal = r.agent.Run(r.signals)
		var held bool
		facts, work, held = r.checkAndPush(facts)

		feedback, failed := facts.Feedback()
		if held {
			feedback = outcome.Feedback{Summary: "a message came during the checks", Message: "You had finished, and then the user wrote to you."}
		} else if !failed || round.Number == r.plan.Spec.Limits.Rounds() {
			return facts, work
		}
		_ = r.agent.Release() // A process that outlived its round has no more rights than the next.
		round = turn.Round{
			Number: round.Number + 1, Feedback: feedback, AfterFailure: round.AfterFailure || !held,
			Earlier: facts.Agent, Env: r.serveAgain(facts, round),
		}
	}
}

func (r rounds) prepare(round turn.Round) error {
	if err := r.agent.Prepare(r.signals.First, round); err != nil || r.signals.Received() != 0 {
		return err
	}
	return r.site.Files.Start(r.git())
}

func (r rounds) git() step.Git { return step.Git{Executor: r.agent.Executor(), Paths: r.site.Paths} }

// unstarted returns the facts of a run whose next round could not start.
func unstarted(facts outcome.Facts, signal syscall.Signal, err error) outcome.Facts {
	if facts.Signal = signal; facts.Rounds == 0 {
		facts.NotStarted = err
	} else if signal == 0 {
		facts.Notes = append(slices.Clone(facts.Notes), fmt.Sprintf("Round %d could not start: %v.", facts.Rounds+1, err))
	}
	return facts
}

// checkAndPush checks a round's work, and pushes it if it passes. held means that it passed and was not pushed, because
// the agent has a message to read first.
func (r rounds) checkAndPush(unchecked outcome.Facts) (_ outcome.Facts, _ deliver.Work, held bool) {
	facts, work := r.collect(unchecked)
	if !facts.AgentFinished() || facts.Delivery.Err != nil {
		return facts, work, false
	}
	checking, release := r.signals.After(answerGrace, errors.New("the runner was stopped"))
	defer release()
	if facts.Answer = outcome.CheckAnswer(checking, r.plan.Task.Schema, facts.Agent.Conclusion, r.events.Masker.Mask); facts.Answer.Err != nil {
		facts.Signal = r.signals.Received()
		return facts, work, false
	}

	// A push finds out by itself that its branch has moved. Only a verify is slow enough to be worth a fetch before it.
	for rechecks := 0; facts.Refusal == nil; rechecks++ {
		if facts.Verifies || rechecks > 0 {
			var moved bool
			if facts, work, moved = r.follow(facts, work); rechecks > 0 && !moved {
				break // The branch cannot be fetched, so the push's failure stands.
			}
		}
		if facts.Verifies && facts.Refusal == nil && facts.Delivery.Err == nil {
			if facts.Verify = r.verify(work, facts.Rounds); !facts.Verify.Passed {
				facts.Signal = r.signals.Received()
			}
		}
		if facts.Refusal != nil || !facts.Passed() {
			break
		}
		if r.owesRound(facts) {
			return facts, work, true
		}
		if !r.site.Push(r.signals, work) || rechecks == protocol.MaxRechecks {
			break
		}
	}
	return facts, work, false
}

// owesRound reports whether a message has come during the checks, and the agent can have another round for it.
func (r rounds) owesRound(facts outcome.Facts) bool {
	return r.plan.HasRounds && facts.Rounds < r.plan.Spec.Limits.Rounds() && r.signals.Received() == 0 && r.agent.HasMessage()
}

// collect takes the work out of the checkouts, and holds it to the push rules.
func (r rounds) collect(facts outcome.Facts) (_ outcome.Facts, work deliver.Work) {
	finished, summary := facts.AgentFinished(), ""
	if finished {
		summary = inert.CommitMessage(inert.Masked(facts.Agent.Conclusion.Result, r.events.Masker.Mask))
	}
	if work, facts.Delivery.Err = r.site.Files.Collect(r.signals.Second, r.git(), finished, summary); finished {
		facts.Refusal = work.Refusal()
	}
	return facts, work
}

// follow merges what others have pushed to the work's branches, and reports whether there was any. A conflict is a refusal.
func (r rounds) follow(facts outcome.Facts, work deliver.Work) (_ outcome.Facts, _ deliver.Work, moved bool) {
	if !work.Follow(r.site.Remotely(r.signals), facts.Rounds < r.plan.Spec.Limits.Rounds()) {
		return facts, work, false
	}
	if facts.Verify, facts.Refusal = facts.Verify.Outdated(), work.Refusal(); facts.Refusal == nil {
		facts, work = r.collect(facts)
	}
	return facts, work, true
}

func (r rounds) verify(work deliver.Work, round int) outcome.Verify {
	if err := r.agent.Release(); err != nil {
		return outcome.Verify{Err: fmt.Errorf("the verify script did not run, since a process of the agent's may be left: %w", err)}
	}
	return r.verifier.Check(r.signals.First, work, round)
}

// serveAgain starts the services for the next round, since a verify may have stopped them, and returns its variables. A failure
// is in the events, and ends nothing: the agent may be about to mend its cause.
func (r rounds) serveAgain(facts outcome.Facts, round turn.Round) map[string]string {
	if !facts.Verifies || len(r.plan.Spec.Services) == 0 {
		return round.Env
	}
	env, _ := r.verifier.Setup.Serve(r.signals.First, setup.Place{Paths: r.site.Paths}, r.verifier.Installed.Env, round.Number+1)
	return env
}
