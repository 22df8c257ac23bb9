package turn

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/inbox"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// openMeter admits every call.
type openMeter struct{ gateway.Meter }

func (openMeter) Admit(context.Context, gateway.Request) (func(gateway.Reply), error) {
	return func(gateway.Reply) {}, nil
}

func (openMeter) AllowsTurn() bool { return true }

// attentive takes every message.
type attentive struct{ agent.Dialogue }

func (attentive) Listening() bool { return true }
func (attentive) Tell(string)     {}

type eventCount int

func (c *eventCount) Emit(protocol.Event) { *c++ }
func (*eventCount) Warn(error)            {}

// newCourierWithMessage returns one that has given its CLI the prompt, and a function that begins a model call.
func newCourierWithMessage(t *testing.T, delivered *eventCount) (c *courier, call func(offersTools bool) func(gateway.Reply)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "messages")
	if err := os.WriteFile(path, []byte(`[{"number":1,"text":"a"}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	messages := inbox.New(&protocol.Spec{Pod: &protocol.Pod{Messages: &protocol.Messages{File: protocol.File{Path: path}}}}, delivered)
	c = newCourier(openMeter{}, messages, agent.Info{MakesSideCalls: true})
	c.byCalls, c.texts = true, []int{0}
	return c, func(offersTools bool) func(gateway.Reply) {
		settle, err := c.Admit(t.Context(), gateway.Request{OffersTools: offersTools})
		if err != nil {
			t.Fatal(err)
		}
		return settle
	}
}

func TestOnlyAWholeReplyToALaterCallOfTheWorkDeliversAMessage(t *testing.T) {
	var delivered eventCount
	c, call := newCourierWithMessage(t, &delivered)
	earlier := call(true)
	c.tell(attentive{})
	earlier(gateway.Reply{Status: 200})
	call(false)(gateway.Reply{Status: 200})
	call(true)(gateway.Reply{Status: 401})
	call(true)(gateway.Reply{Status: 200, Error: "cut off"})
	if c.finished(); delivered != 0 {
		t.Fatal("the message counts as delivered too soon")
	}
	if call(true)(gateway.Reply{Status: 200}); delivered != 1 {
		t.Errorf("%d messages are delivered, want 1", delivered)
	}
}

func TestAFirstCallWithoutToolsDeliversAMessageOnlyIfTheWorkHadNone(t *testing.T) {
	var delivered eventCount
	c, call := newCourierWithMessage(t, &delivered)
	c.tell(attentive{})
	if call(false)(gateway.Reply{Status: 200}); delivered != 0 {
		t.Fatal("what may be a side call has delivered the message")
	}
	if c.finished(); delivered != 1 {
		t.Errorf("%d messages are delivered, want 1", delivered)
	}
}
