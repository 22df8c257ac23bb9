package fakemodel

import (
	"encoding/json"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Step is one reply of the model. A reply without a tool call ends the agent's turn.
type Step struct {
	// Say is the reply's text. It may accompany a tool call.
	Say string `json:"say,omitempty"`
	// Shell runs a command.
	Shell string `json:"shell,omitempty"`
	// Write makes a new file. To change one, use Shell: claude-code overwrites only what it has read.
	Write *File `json:"write,omitempty"`
	// Tool calls a tool by its name, such as mcp__server__tool.
	Tool *ToolCall `json:"tool,omitempty"`
	// Output is the answer to a schema. It goes to the StructuredOutput tool if there is one, else it is said.
	Output json.RawMessage `json:"output,omitempty"`
	// Subagent starts an agent that plays these steps, and waits for it unless Background is set.
	Subagent   []Step `json:"subagent,omitempty"`
	Background bool   `json:"background,omitempty"`
	// Together makes the tool calls of these steps in one reply.
	Together []Step `json:"together,omitempty"`

	// Fail refuses the call, and Cut drops the connection in mid-reply. Either happens once for the key, or Times
	// times, and then the step is passed over.
	Fail  *Failure `json:"fail,omitempty"`
	Cut   bool     `json:"cut,omitempty"`
	Times int      `json:"times,omitempty"`
	// Forever plays the step on every call from here on.
	Forever bool `json:"forever,omitempty"`

	// DelayMillis passes before the reply starts.
	DelayMillis int `json:"delayMillis,omitempty"`
	// Hold stops the reply after its first event, until Release is called with this name.
	Hold string `json:"hold,omitempty"`
	// Tokens replaces the usual counts, and OmitUsage sends none.
	Tokens    *protocol.Tokens `json:"tokens,omitempty"`
	OmitUsage bool             `json:"omitUsage,omitempty"`
}

// File is a file to write. Its path may be relative to the work directory.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// ToolCall names a tool and its arguments.
type ToolCall struct {
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input,omitempty"`
}

// Failure is an error reply.
type Failure struct {
	Status int `json:"status"`
	// Message defaults to one that names the status.
	Message    string `json:"message,omitempty"`
	RetryAfter string `json:"retryAfter,omitempty"`
}

// Say answers with text.
func Say(text string) Step { return Step{Say: text} }

// Shell runs a command.
func Shell(command string) Step { return Step{Shell: command} }

// Write makes a new file.
func Write(path, content string) Step { return Step{Write: &File{Path: path, Content: content}} }

// Tool calls the named tool with a JSON object.
func Tool(name, input string) Step {
	return Step{Tool: &ToolCall{Name: name, Input: json.RawMessage(input)}}
}

// Output answers a schema with a JSON value.
func Output(value string) Step { return Step{Output: json.RawMessage(value)} }

// Subagent starts an agent that plays steps, and waits for it.
func Subagent(steps ...Step) Step { return Step{Subagent: steps} }

// Together makes the tool calls of several steps in one reply.
func Together(steps ...Step) Step { return Step{Together: steps} }

// Fail refuses one call with an HTTP status, and asks for a retry after a second if the status is 429.
func Fail(status int) Step {
	failure := &Failure{Status: status}
	if status == 429 {
		failure.RetryAfter = "1"
	}
	return Step{Fail: failure}
}

// Cut drops the connection in the middle of one reply.
func Cut() Step { return Step{Say: "This reply is cut", Cut: true} }

// Stall starts a reply and never ends it.
func Stall() Step { return Hold("stall", Say("This reply stalls")) }

// Hold starts step's reply, and ends it once Release is called with name.
func Hold(name string, step Step) Step {
	step.Hold = name
	return step
}

// Forever plays step on every call from here on.
func Forever(step Step) Step {
	step.Forever = true
	return step
}

func (s Step) isFault() bool { return s.Fail != nil || s.Cut }
