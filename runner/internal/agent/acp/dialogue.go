package acp

import (
	"cmp"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
)

// dialogue reads the agent's lines, answers its requests, and passes the rest to the session and to the account of its work.
type dialogue struct {
	session session
	work    work
	noise   noise
	// failure is why the dialogue broke off, or nil.
	failure   error
	cancelled bool
}

var _ agent.Listener = (*dialogue)(nil)

// NewTranslator implements agent.Runtime.
func (r Runtime) NewTranslator(setup agent.Setup) agent.Translator {
	d := &dialogue{
		session: session{preset: r.preset, setup: setup},
		work:    work{preset: r.preset, workDir: setup.WorkDir, tools: map[sdk.ToolCallId]*toolCall{}},
	}
	// Launch has sent the first request.
	d.session.client = client{sent: 1, awaited: sdk.AgentMethodInitialize, then: d.session.initialized}
	return d
}

func (d *dialogue) Translate(line []byte) (records []agent.Record) {
	m, progress := agent.Decode[message](line), false
	switch {
	case !m.valid():
	case d.session.client.answers(m):
		records, progress = d.work.finishText(), true
		d.failure = d.session.answered(m)
	case m.Method == sdk.ClientMethodSessionUpdate:
		// Updates before the prompt replay an earlier conversation.
		if update := agent.Decode[sdk.SessionNotification](m.Params); d.session.prompting() && update.SessionId == d.session.id {
			records, progress = d.work.update(update.Update)
		}
	case m.Method == sdk.ClientMethodSessionRequestPermission && m.ID != nil:
		request := agent.Decode[sdk.RequestPermissionRequest](m.Params)
		if d.session.prompting() && request.SessionId == d.session.id {
			// A permitted call begins at once, which Gemini CLI does not report.
			request.ToolCall.Status = sdk.PatchSet(sdk.ToolCallStatusInProgress)
			records = d.work.updateTool(request.ToolCall)
		}
		d.session.client.reply(message{ID: m.ID, Result: encode(sdk.RequestPermissionResponse{Outcome: d.permit(request.Options)})})
	case m.Method != "" && m.ID != nil:
		d.session.client.reply(message{ID: m.ID, Error: sdk.NewMethodNotFound(quote(m.Method))})
	}
	if err := d.noise.count(line, m.valid(), progress || len(records) > 0); err != nil {
		d.failure = cmp.Or(d.failure, err)
		return append(records, agent.Abort{Detail: err.Error()})
	}
	return records
}

// permit allows whatever the agent asks for, as narrowly as it can. The sandbox is what confines the agent.
func (d *dialogue) permit(options []sdk.PermissionOption) sdk.RequestPermissionOutcome {
	for _, kind := range []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways} {
		for _, option := range options {
			if option.Kind == kind && len(option.OptionId) <= maxIDBytes && !d.cancelled {
				return sdk.NewRequestPermissionOutcomeSelected(option.OptionId)
			}
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

func (d *dialogue) TakeInput() (data []byte, last bool) {
	data, d.session.client.due = d.session.client.due, nil
	return data, d.Idle() || d.cancelled && !d.session.prompting()
}

func (d *dialogue) Cancel() bool {
	if d.cancelled = true; !d.session.prompting() {
		return false
	}
	d.session.client.send(message{Method: sdk.AgentMethodSessionCancel, Params: encode(sdk.CancelNotification{SessionId: d.session.id})})
	return true
}

// Listening waits for a prompt to end well, because the protocol has no way to add to one.
func (d *dialogue) Listening() bool { return d.Idle() && !d.Conclude(0).Failed }

func (d *dialogue) Tell(text string) { d.session.prompt([]sdk.ContentBlock{sdk.TextBlock(text)}) }

func (d *dialogue) Idle() bool { return d.session.client.awaited == "" }

func (d *dialogue) Conclude(exitCode int) agent.Conclusion {
	c := agent.Conclusion{Failed: true, Result: d.work.answer(), SessionID: d.session.resumableID()}
	program := d.session.preset.info.Executable
	switch awaited, reason := d.session.client.awaited, d.session.stopReason; {
	case d.failure != nil:
		_, c.Unsupported = errors.AsType[unsupportedError](d.failure)
		c.Detail = d.failure.Error()
	case awaited == sdk.AgentMethodInitialize:
		silence := "never answered in the Agent Client Protocol: " + agent.ACPOptionCure + d.noise.sample()
		c.Detail, c.Stall = fmt.Sprintf("%s exited with code %d and %s", program, exitCode, silence), program+" "+silence
	case awaited != "":
		c.Detail = fmt.Sprintf("%s exited with code %d before it answered %s", program, exitCode, awaited)
	case reason == sdk.StopReasonMaxTokens:
		c.Detail = agent.CutOffDetail
	case reason != sdk.StopReasonEndTurn:
		c.Detail = fmt.Sprintf("the agent stopped before its task was done, and gave the reason %q", quote(string(reason)))
	case d.work.errorNotice != "":
		c.Detail = d.work.errorNotice
	case d.cancelled:
		c.Detail = "the agent was told to stop before its task was done"
	case exitCode == 0:
		c.Failed = false
	}
	return c
}
