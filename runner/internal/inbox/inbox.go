// Package inbox holds the messages that a person sends to a running agent, and reports what becomes of each.
//
// A message is waiting, then taken for the agent's CLI, and then delivered. They pass each stage in order, so a stage is a count.
package inbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/agentrun-dev/agentrun/internal/input"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Events is where an inbox reports.
type Events interface {
	Emit(protocol.Event)
	Warn(error)
}

// Inbox has the messages of one run. It is safe for concurrent use.
type Inbox struct {
	// file is zero if nobody can send any.
	file   protocol.File
	events Events

	// reporting keeps the events in order. Emitting may block, so it is not done under mu.
	reporting sync.Mutex

	mu       sync.Mutex
	content  []byte
	messages []protocol.UserMessage
	// taken counts the messages that the CLI has been given, and settled those whose fate in this conversation is known.
	taken, settled int
	// reported is the last message that has had its event. A new conversation does not repeat that.
	reported int
	fault    error
}

// New returns the inbox of a run. It is always empty unless the run is a pod's.
func New(spec *protocol.Spec, events Events) *Inbox {
	in := &Inbox{events: events}
	if spec.Pod != nil && spec.Pod.Messages != nil {
		in.file, in.settled = spec.Pod.Messages.File, spec.Pod.Messages.Delivered
	}
	in.taken = in.settled
	return in
}

// Open reports whether messages can arrive.
func (in *Inbox) Open() bool { return !in.file.IsZero() }

// Rewind is called before each start of the CLI. What the last one took and never delivered is waiting again. If the
// conversation is a new one, so is all that was delivered.
func (in *Inbox) Rewind(newConversation bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if newConversation {
		in.settled = 0
	}
	in.taken = in.settled
}

// Reminder returns what has to follow the task when that is repeated in the same conversation, or "". Without it, the task
// would be the newest instruction, and undo the messages that corrected it.
func (in *Inbox) Reminder() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.settled == 0 {
		return ""
	}
	return "You were interrupted, and this repeats your task. The user's earlier messages still stand, and take precedence over it."
}

// Waiting reports whether there is a message to take.
func (in *Inbox) Waiting() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.refresh() > in.taken
}

// Take returns the waiting messages as one text for the model, or "". through is the number of the last that has been taken.
func (in *Inbox) Take() (text string, through int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.refresh() > in.taken {
		text, in.taken = compose(in.messages[in.taken:]), len(in.messages)
	}
	return text, in.taken
}

// compose puts each message under a heading, so that no CLI takes its first word for a command.
func compose(messages []protocol.UserMessage) string {
	var text strings.Builder
	for _, message := range messages {
		fmt.Fprintf(&text, "Message %d from the user:\n%s\n\n", message.Number, message.Text)
	}
	return text.String() + "Take this into account. Your final answer must still cover the whole task."
}

// Deliver reports that the model has got the messages up to a number.
func (in *Inbox) Deliver(through int) { in.settle(through, protocol.MessageDelivered, "") }

// Refuse reports that none of the messages so far can be delivered.
func (in *Inbox) Refuse(why string) {
	_, through := in.Take()
	in.settle(through, protocol.MessageRefused, why)
}

// Close reports the messages that have come too late.
func (in *Inbox) Close() {
	_, through := in.Take()
	in.settle(through, protocol.MessageLate, "the run ended first")
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.fault != nil {
		in.events.Warn(in.fault)
	}
}

func (in *Inbox) settle(through int, state protocol.MessageState, detail string) {
	in.reporting.Lock()
	defer in.reporting.Unlock()
	var due []protocol.UserMessage
	in.mu.Lock()
	if from := max(in.settled, in.reported); through > from {
		due, in.reported = in.messages[from:through], through
	}
	in.settled = max(in.settled, through)
	in.mu.Unlock()
	for _, message := range due {
		in.events.Emit(&protocol.Message{UserMessage: message, State: state, Detail: detail})
	}
}

// refresh reads the file, and returns the number of messages. One that is known stays as it is. The caller holds the lock.
func (in *Inbox) refresh() int {
	if !in.Open() {
		return 0
	}
	content, err := input.Bytes("the messages in", in.file, protocol.MaxMessageFileBytes)
	if err == nil && !bytes.Equal(content, in.content) {
		var list []protocol.UserMessage
		if list, err = parse(content); err == nil {
			in.content, in.messages = content, append(in.messages, list[min(len(in.messages), len(list)):]...)
		}
	}
	in.fault = err // The kubelet may be replacing the file, so only the last read counts.
	return len(in.messages)
}

func parse(content []byte) (list []protocol.UserMessage, _ error) {
	if len(content) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(content, &list); err != nil {
		return nil, fmt.Errorf("the list of messages cannot be read: %w", err)
	}
	for i, message := range list {
		if message.Number != i+1 {
			return nil, fmt.Errorf("the list of messages has number %d in place %d", message.Number, i+1)
		}
	}
	return list, nil
}
