package acp

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
)

// maxTextBytes bounds one message of the agent's. It is more than any model writes in a reply.
const maxTextBytes = 4 << 20

// notices match a piece of text that is the agent's own. The model's text can be split before the same words, so only
// retry counts in the middle of a message.
type notices struct {
	// remark and retry are left out. retry follows a reply that broke off.
	remark, retry *regexp.Regexp
	// failure fails the run if nothing follows it.
	failure *regexp.Regexp
}

// work turns the updates about a prompt into records.
type work struct {
	preset  preset
	workDir string

	// text collects the pieces of the message that is arriving, and lastText is the one before it.
	text      strings.Builder
	messageID sdk.MessageId
	lastText  string
	// errorNotice is the last piece of text, if that was the agent's report of an error.
	errorNotice string
	tools       map[sdk.ToolCallId]*toolCall
}

// update also reports whether the agent is getting on with its work, which it can do without making a record.
func (w *work) update(update sdk.SessionUpdate) (records []agent.Record, progress bool) {
	switch {
	case update.AgentMessageChunk != nil && update.AgentMessageChunk.Content.Text != nil:
		return w.addText(update.AgentMessageChunk), update.AgentMessageChunk.Content.Text.Text != ""
	case update.ToolCall != nil:
		call := update.ToolCall
		w.forgetEnded(call.ToolCallId)
		return w.updateTool(sdk.ToolCallUpdate{
			ToolCallId: call.ToolCallId, Name: sdk.PatchFromPtr(call.Name), Title: sdk.PatchSet(call.Title), Kind: sdk.PatchSet(call.Kind),
			Status: sdk.PatchSet(call.Status), Locations: sdk.PatchSet(call.Locations), RawInput: sdk.PatchSet(call.RawInput), RawOutput: sdk.PatchSet(call.RawOutput),
		}), false
	case update.ToolCallUpdate != nil:
		call := update.ToolCallUpdate
		return w.updateTool(sdk.ToolCallUpdate{
			ToolCallId: call.ToolCallId, Name: call.Name, Title: call.Title, Kind: call.Kind,
			Status: call.Status, Locations: call.Locations, RawInput: call.RawInput, RawOutput: call.RawOutput,
		}), w.isRunning(call.ToolCallId)
	}
	return nil, false
}

func (w *work) addText(chunk *sdk.SessionUpdateAgentMessageChunk) (records []agent.Record) {
	piece := chunk.Content.Text.Text
	switch own, opens := w.preset.notices, w.text.Len() == 0; {
	case own == nil:
	case own.retry.MatchString(piece), opens && own.remark.MatchString(piece):
		return w.finishText()
	case opens && own.failure.MatchString(piece):
		w.errorNotice = quote(piece)
	default:
		w.errorNotice = ""
	}
	if id := chunk.MessageId; id != nil && *id != w.messageID {
		records, w.messageID = w.finishText(), *id
	}
	if agent.Decode[bool](chunk.Meta["reset"]) { // Gemini CLI takes back the text of a reply that broke off.
		w.text.Reset()
	}
	if w.text.Len()+len(piece) > maxTextBytes {
		w.text.Reset()
		return append(records, agent.Abort{Detail: fmt.Sprintf("the agent floods its output: one of its messages is over the limit of %d MiB", maxTextBytes>>20)})
	}
	w.text.WriteString(piece)
	return records
}

// finishText ends the message that is arriving.
func (w *work) finishText() []agent.Record {
	text := w.text.String()
	if w.text.Reset(); strings.TrimSpace(text) == "" {
		return nil
	}
	w.lastText = text
	return []agent.Record{agent.Said{Text: text}}
}

// answer returns the agent's last message, even if that is unfinished.
func (w *work) answer() string { return cmp.Or(w.text.String(), w.lastText) }
