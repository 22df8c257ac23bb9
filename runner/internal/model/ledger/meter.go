package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/model/budget"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// maxQueuedEvents is how many events may wait for a blocked reader before new calls wait too. Each call that is
// already under way can add two more.
const maxQueuedEvents = 1024

// Admit implements gateway.Meter. It holds a call back while the limits depend on calls in flight.
// The first call that it refuses stops the run.
func (l *Ledger) Admit(ctx context.Context, request gateway.Request) (func(gateway.Reply), error) {
	defer context.AfterFunc(ctx, func() { l.update(func() {}) })()
	l.Progress()
	l.outbox.wait(ctx, maxQueuedEvents)
	l.mu.Lock()
	defer l.mu.Unlock()

	if err := l.budget.CheckPrice(request.Model); err != nil {
		l.halt(stop{outcome: overLimit(err.Error()), binding: true})
	}
	for ; ; l.changed.Wait() {
		// While a subagent is open the call may be the subagent's, which is no turn. The CLI's next line will tell.
		if l.budget.Turns.UsedUp(0) && len(l.agents.open) == 0 {
			l.halt(stop{outcome: overLimit(l.budget.Turns.Exceeded())})
		} else if reached := l.budget.Reached(); reached != "" {
			l.halt(stop{outcome: overLimit(reached)})
		}
		switch {
		case l.stop != nil:
			return nil, errors.New(string(l.stop.outcome.Detail))
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case l.budget.HasRoom() && !l.turnsInDoubt():
			l.totals.metered = true
			call, admitted, seen := l.budget.Reserve(request), time.Now(), l.witness.admit(request.OffersTools)
			return func(end gateway.Reply) {
				l.update(func() {
					seen.settle(end)
					l.settle(call, admitted, end)
				})
			}, nil
		}
	}
}

// turnsInDoubt reports whether calls that are not yet known to be turns could have taken the last turn.
func (l *Ledger) turnsInDoubt() bool {
	unknown := len(l.join.replies)
	if l.config.EveryCallIsATurn {
		unknown = l.budget.InFlight()
	}
	return unknown > 0 && l.budget.Turns.UsedUp(unknown)
}

func (l *Ledger) settle(call *budget.Reservation, admitted time.Time, end gateway.Reply) {
	l.Progress()
	spend, err := l.budget.Settle(call, end)
	if err != nil {
		l.halt(stop{outcome: overLimit(err.Error()), binding: true})
	}
	l.totals.usage.partial = l.totals.usage.partial || end.Partial
	if fatal := l.provider.observe(end, l.config); fatal != "" {
		l.halt(stop{outcome: protocol.Failed(protocol.ReasonAgentFailed, fatal), binding: true})
	}
	if end.Answered() {
		l.answered(&reply{id: end.ID, model: label(l.config.Mask, end.Model), spend: spend, admitted: admitted}, end.Error == "")
	}
	if end.Retry != nil && l.stop == nil {
		l.silence.excuse(*end.Retry)
		l.outbox.add(waitingEvent(*end.Retry, end.Status, label(l.config.Mask, end.Error)))
	}
}

// answered finds out whose call a reply was. A reply that is not whole is tried again, and so is no turn.
func (l *Ledger) answered(r *reply, whole bool) {
	switch {
	case !whole:
		l.report(r, l.join.parentOf(r))
	case l.config.EveryCallIsATurn:
		l.startTurn()
		l.matched(r, agent.CallStarted{})
	default:
		giveUp := func() {
			if l.join.remove(r) {
				l.report(r, "")
			}
		}
		if line, found := l.join.addReply(r, func() { l.update(giveUp) }); found {
			l.matched(r, line)
		}
	}
}

// matched takes in a whole reply together with the CLI's line about it.
func (l *Ledger) matched(r *reply, line agent.CallStarted) {
	if l.agents.parent(line.Parent) == "" {
		l.budget.Turns.Answer()
	}
	l.report(r, line.Parent)
}

// report adds a reply's usage, if it had any, to the totals of the run and of the agent that made the call.
func (l *Ledger) report(r *reply, parent string) {
	if r.spend == nil {
		return
	}
	if subagent := l.agents.subagents[parent]; subagent != nil {
		subagent.usage.add(r.model, *r.spend)
	}
	l.outbox.add(l.totals.add(l.agents.parent(parent), r.model, *r.spend))
}
