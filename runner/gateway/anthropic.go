package gateway

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// message is a reply of Anthropic Messages, or an event of its stream.
type message struct {
	Type    string         `json:"type"`
	ID      string         `json:"id"`
	Model   string         `json:"model"`
	Message jsontext.Value `json:"message"`
	Usage   jsontext.Value `json:"usage"`
}

type messagesUsage struct {
	Input      *tokenCount     `json:"input_tokens"`
	Output     *tokenCount     `json:"output_tokens"`
	CacheRead  *tokenCount     `json:"cache_read_input_tokens"`
	CacheWrite *tokenCount     `json:"cache_creation_input_tokens"`
	Iterations []messagesUsage `json:"iterations"`
}

func (u messagesUsage) tokens() protocol.Tokens {
	// The outer counts leave out some iterations, such as a compaction.
	var iterations protocol.Tokens
	for _, iteration := range u.Iterations {
		iterations = iterations.Add(iteration.tokens())
	}
	return highest(iterations, protocol.Tokens{
		Input: orZero(u.Input), Output: orZero(u.Output), CacheRead: orZero(u.CacheRead), CacheWrite: orZero(u.CacheWrite),
	})
}

func highest(a, b protocol.Tokens) protocol.Tokens {
	return protocol.Tokens{
		Input: max(a.Input, b.Input), Output: max(a.Output, b.Output),
		CacheRead: max(a.CacheRead, b.CacheRead), CacheWrite: max(a.CacheWrite, b.CacheWrite),
	}
}

func (t *tally) messagesWhole(data []byte) {
	reply := decode[message](data)
	if reply.Type == "error" {
		t.fail(data)
	}
	t.identify(reply.ID, reply.Model)
	t.messagesUsage(reply.Usage, true)
}

func (t *tally) messagesEvent(data []byte) {
	switch event := decode[message](data); event.Type {
	case "message_start":
		start := decode[message](event.Message)
		t.begun = true
		t.identify(start.ID, start.Model)
		t.messagesUsage(start.Usage, false)
	case "message_delta":
		t.messagesUsage(event.Usage, true)
	case "message_stop":
		t.ended = true
	case "error":
		t.fail(data)
	}
}

// messagesUsage takes in counts that are totals so far, not increments. One that is left out, or that a proxy
// fills with zero, keeps its earlier value.
func (t *tally) messagesUsage(data []byte, last bool) {
	usage := decode[messagesUsage](data)
	tokens := usage.tokens()
	if earlier := t.tokens; earlier != nil {
		// Input counts come as a set: a proxy may move its first estimate to the cache once it knows better.
		if tokens.Context() < earlier.Context() {
			tokens = highest(tokens, *earlier)
		}
		tokens.Output = max(tokens.Output, earlier.Output)
	}
	t.count(tokens, last && usage.Output != nil)
}
