package turn

import (
	"fmt"
	"syscall"
	"time"

	"github.com/agentrun-dev/agentrun/runner/internal/interrupt"
	"github.com/agentrun-dev/agentrun/runner/internal/outcome"
)

// pauseNotice begins the prompt of a CLI that is resumed for a message.
const pauseNotice = "Your work was paused to pass on what follows. Any command that was still running has been stopped."

// Run runs the round that has been prepared, and returns once all its processes are gone and all its calls are settled.
// The result's usage and time are those of all rounds so far. signal is the one that stopped it, or 0.
//
// A CLI that takes no message while it runs is started again for it, within the same round and the same limits.
func (a *Agent) Run(signals interrupt.Signals) (result outcome.Agent, signal syscall.Signal) {
	began, first := time.Now(), a.latest
	// The CLI may call out at once, and these events have to come first.
	sandbox := first.announce()
	for {
		result, signal = a.latest.run(signals)
		if (outcome.Facts{Agent: result, Signal: signal}).AgentFinished() {
			a.latest.courier.finished()
		}
		if result.Sandbox = sandbox; signal != 0 || !a.resumes(result) {
			break
		}
		_ = a.Release() // A process that outlived its turn has no more rights than the next.
		round := first.round
		round.Earlier, round.Feedback.Message, round.resumed = result, pauseNotice, true
		err := a.Prepare(signals.First, round)
		if signal = signals.Received(); err != nil {
			result.Conclusion.Failed, result.Conclusion.Detail = true, fmt.Sprintf("the agent could not be started again for a message: %v", err)
		}
		if signal != 0 || err != nil {
			break
		}
	}
	first.conclude(result, signal, began)
	return result, signal
}

// resumes reports whether the CLI that has just ended is to be started again for a message.
func (a *Agent) resumes(result outcome.Agent) bool {
	switch facts := (outcome.Facts{Agent: result}); {
	case !a.latest.courier.pauses:
		return false
	case facts.AgentFinished():
		return a.HasMessage()
	default:
		return a.latest.paused && result.Model.Stop.Status == ""
	}
}

// HasMessage reports whether an agent that has finished has a message waiting, and its limits leave room for another call.
func (a *Agent) HasMessage() bool {
	return a.latest.courier.texts != nil && a.inbox.Waiting() && a.budget.Reached() == "" && !a.budget.Turns.AllStarted()
}
