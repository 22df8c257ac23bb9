package turn

import (
	"context"
	"sync"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/inbox"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
)

// meter is what a courier needs of the ledger.
type meter interface {
	gateway.Meter
	AllowsTurn() bool
}

// courier takes a person's messages from the inbox to one process of the CLI, and finds out when the model has got them.
// It stands between the gateway and the ledger, to see the model's calls. It is safe for concurrent use.
type courier struct {
	meter
	inbox *inbox.Inbox
	// pauses is set for a CLI that has to be stopped and resumed. paused is closed when it should be stopped.
	pauses bool
	paused chan struct{}
	pause  func()
	// makesSideCalls is set if a call without tools proves nothing, even before any call has offered some.
	makesSideCalls bool

	mu sync.Mutex
	// byCalls is set unless the CLI itself shows what the model has got.
	byCalls bool
	// usesTools is set once a call has offered tools. doubtful counts the texts before the last answered side call.
	usesTools bool
	doubtful  int
	// texts has an entry for each text that the CLI was given, the prompt first: the number of the last message so far.
	texts []int
	// answered is set once a call that held the texts has had a whole reply, and calls counts those in flight.
	answered bool
	calls    int
}

func newCourier(calls meter, messages *inbox.Inbox, info agent.Info) *courier {
	c := &courier{meter: calls, inbox: messages, pauses: info.ResumesForMessages, makesSideCalls: info.MakesSideCalls, paused: make(chan struct{})}
	c.pause = sync.OnceFunc(func() { close(c.paused) })
	return c
}

// prepare adds the waiting messages to the prompt, if the runtime takes any, and returns the translator for that setup.
func (c *courier) prepare(runtime agent.Runtime, setup *agent.Setup) agent.Translator {
	setup.TakesMessages = c.inbox.Open()
	c.inbox.Rewind(setup.Resume == nil)
	if _, listens := runtime.NewTranslator(*setup).(agent.Listener); listens || c.pauses {
		text, through := c.inbox.Take()
		if c.texts = []int{through}; text != "" {
			setup.Prompt += "\n\n" + text
		}
	}
	translator := runtime.NewTranslator(*setup)
	_, confirms := translator.(agent.Confirmer)
	c.byCalls = !confirms
	return translator
}

// tell gives a running CLI the waiting messages, if it can take them now. With no turn left, they would only make it
// go past a limit after its answer.
func (c *courier) tell(cli agent.Listener) {
	if !cli.Listening() || !c.AllowsTurn() {
		return
	}
	if text, through := c.inbox.Take(); text != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.texts = append(c.texts, through)
		cli.Tell(text)
	}
}

// heard reports that the model has got so many of the texts.
func (c *courier) heard(texts int) {
	if texts == 0 {
		return
	}
	c.mu.Lock()
	through := c.texts[texts-1]
	c.mu.Unlock()
	c.inbox.Deliver(through)
}

// Admit implements gateway.Meter. It pauses a CLI at a call which would lack a message. Then no reply is paid for and lost,
// and the tool call before it has ended.
func (c *courier) Admit(ctx context.Context, request gateway.Request) (func(gateway.Reply), error) {
	c.mu.Lock()
	var texts int
	if c.usesTools = c.usesTools || request.OffersTools; c.byCalls {
		texts = len(c.texts)
	}
	// A side call, such as one for a title, need not hold the conversation.
	side := !request.OffersTools && (c.usesTools || c.makesSideCalls)
	// Until a call is answered, the conversation may not have been saved with the last messages.
	if c.pauses && c.answered && c.calls == 0 && c.inbox.Waiting() {
		c.mu.Unlock()
		c.pause()
		<-ctx.Done()
		return nil, ctx.Err()
	}
	c.calls++
	c.mu.Unlock()

	settle, err := c.meter.Admit(ctx, request)
	if err != nil {
		c.callEnded(side, 0)
		return nil, err
	}
	return func(reply gateway.Reply) {
		settle(reply)
		if !reply.Answered() || reply.Error != "" {
			texts = 0
		}
		c.heard(c.callEnded(side, texts))
	}, nil
}

// callEnded takes in a call that was answered after so many texts, and returns how many the model is known to have got.
func (c *courier) callEnded(side bool, texts int) (heard int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls--; side {
		c.doubtful = max(c.doubtful, texts)
		return 0
	}
	c.answered = c.answered || texts > 0
	return texts
}

// finished is called once the CLI has done its work. If it never offered a tool, its calls were not side calls after all.
func (c *courier) finished() {
	c.mu.Lock()
	texts, usesTools := c.doubtful, c.usesTools
	c.mu.Unlock()
	if !usesTools {
		c.heard(texts)
	}
}
