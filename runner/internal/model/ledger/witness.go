package ledger

import (
	"fmt"
	"time"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const (
	// maxBytesPerCall bounds the records that a CLI may make of one reply, each of which counts recordBytes besides its text.
	maxBytesPerCall = 16 << 20
	recordBytes     = 4 << 10
)

// witness is what the gateway saw, for judging a CLI that may report success whatever happened.
type witness struct {
	// last is the latest call to reach the gateway, and work the latest that offered tools. Either may be nil.
	// An earlier call that ends later says nothing of where the CLI stopped.
	last, work *witnessed
	// usedTool is set if the CLI has started a tool since work, and so has more to ask the model.
	usedTool bool
	// reported is the size of the CLI's records since the last call.
	reported int
}

// witnessed is one call. failure is what went wrong with it, or "".
type witnessed struct{ failure string }

func (w *witness) admit(offersTools bool) *witnessed {
	w.last, w.reported = &witnessed{}, 0
	if offersTools {
		w.work, w.usedTool = w.last, false
	}
	return w.last
}

func (c *witnessed) settle(end gateway.Reply) {
	switch answered := end.Answered(); {
	case !answered || end.Error != "":
		c.failure = "the agent ended after its last model call had failed: " + APIError{status: end.Status, message: end.Error, unfinished: answered}.String()
	case end.Truncated:
		c.failure = agent.CutOffDetail
	}
}

// failure returns what went wrong with the call on which the CLI's work ended, or "". A side call never makes up for
// that call. Its own failure counts only in the middle of the work, as when the conversation could not be compacted.
func (w *witness) failure() string {
	switch {
	case w.work != nil && (w.work.failure != "" || !w.usedTool):
		return w.work.failure
	case w.last != nil:
		return w.last.failure
	default:
		return ""
	}
}

// observe takes in a record, and reports whether the CLI has now said more than any reply could account for.
func (w *witness) observe(record agent.Record) (floods bool) {
	if _, isTool := record.(agent.ToolStarted); isTool {
		w.usedTool = true
	}
	said, _ := record.(agent.Said)
	w.reported += recordBytes + len(said.Text)
	return w.reported > maxBytesPerCall
}

// overrule returns the stop that stands at the end, whatever the CLI concluded.
func (w *witness) overrule(reason *stop) *stop {
	switch {
	case reason != nil && reason.outcome.Status != "":
		return &stop{outcome: reason.outcome, binding: true}
	case w.failure() != "":
		return &stop{outcome: protocol.Failed(protocol.ReasonAgentFailed, w.failure()), binding: true}
	default:
		return reason
	}
}

// Refused takes in a call that the gateway did not ask to have admitted. Its body was not read to the end, so it counts as work.
func (l *Ledger) Refused(reason string) {
	l.update(func() {
		l.witness.admit(true).failure = "the agent ended after the gateway had refused its last model call: " + label(l.config.Mask, reason)
	})
}

// ExpectCall stops the run unless a model call arrives in time. The caller must call done.
func (l *Ledger) ExpectCall(within time.Duration) (done func() bool) {
	detail := fmt.Sprintf("the agent made no model call through the gateway within %s of its start: "+
		"check that its command speaks the Agent Client Protocol, and that it reads its base URL from the variable that the run names", within)
	return time.AfterFunc(within, func() {
		l.update(func() {
			if l.witness.last == nil {
				l.halt(stop{outcome: protocol.Failed(protocol.ReasonAgentFailed, detail), binding: true})
			}
		})
	}).Stop
}
