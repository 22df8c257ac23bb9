package acp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/agent/agenttest"
	"github.com/agentrun-dev/agentrun/runner/internal/agent/transcript"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestRecordedRuns(t *testing.T) {
	for _, r := range Presets() {
		name := r.Info().Name
		passes, fails := "tool ends, code 0", "tool ends, failed, code 3"
		if name == "gemini" {
			passes, fails = "tool ends", "tool ends"
		}
		agenttest.Check(t, r, agenttest.Setup(protocol.Spec{}), map[string]agenttest.Replay{name + "_tools": {Want: []string{
			"say Looking.", "execute cat <<'END'\n\tit's \"$HOME\" é\nEND\necho $((6*7))", passes, "edit notes.txt", "tool ends",
			"execute touch ~/outside || exit 3", fails, "say All done.", "finished: All done.",
		}}})

		// The fixture replays the first run, of which nothing may be reported again.
		_, id, _ := strings.Cut(agenttest.Fixture(t, name+"_resumed"), `"sessionId":"`)
		id, _, _ = strings.Cut(id, `"`)
		setup := agenttest.Setup(protocol.Spec{})
		setup.Resume = &transcript.Restored{ID: id}
		agenttest.Check(t, r, setup, map[string]agenttest.Replay{name + "_resumed": {
			Want: []string{"execute touch here", passes, "say That one.", "finished: That one."},
		}})
	}
}

func answer(id int, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", id, result)
}

func update(fields string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{` + fields + "}}}\n"
}

func text(piece string) string {
	return update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + piece + `"}`)
}

var (
	greeted = answer(1, `{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`)
	opened  = greeted + answer(2, `{"sessionId":"s"}`)
	done    = answer(3, `{"stopReason":"end_turn"}`)
)

func TestEndings(t *testing.T) {
	ended := update(`"sessionUpdate":"tool_call_update","toolCallId":"t","status":"failed"`)
	agenttest.Check(t, Runtime{copilot()}, agenttest.Setup(protocol.Spec{}), map[string]agenttest.Replay{
		"a log between the messages": {Output: "starting\n" + opened + text("A") + "{}\n" + text("B") + done, Want: []string{"say AB", "finished: AB"}},
		"a remark":                   {Output: opened + text("Info: /a") + text("A") + done, Want: []string{"say A", "finished: A"}},
		"a retry":                    {Output: opened + text("Bro") + text("Info: Retrying...") + text("A") + done, Want: []string{"say Bro", "say A", "finished: A"}},
		"the model's text, split as if it were the agent's": {
			Output: opened + text("Warning: a ") + text("Info: b Value") + text("Error: c") + done,
			Want:   []string{"say Warning: a Info: b ValueError: c", "finished: Warning: a Info: b ValueError: c"},
		},
		"an error as text":         {Output: opened + text("Error: no") + done, Want: []string{"say Error: no", "failed: Error: no"}},
		"another session":          {Output: opened + strings.Replace(text("A"), `"s"`, `"t"`, 1) + done, Want: []string{"finished: "}},
		"an end with no start":     {Output: opened + ended + ended + done, Want: []string{"other", "tool ends, failed", "finished: "}},
		"an answer out of turn":    {Output: greeted + done, Want: []string{"failed: copilot exited with code 0 before it answered session/new"}},
		"a crash after the answer": {Output: opened + done, ExitCode: 1, Want: []string{"failed: "}},
		"a full reply":             {Output: opened + answer(3, `{"stopReason":"max_tokens"}`), Want: []string{"failed: " + agent.CutOffDetail}},
		"a refusal": {
			Output: opened + answer(3, `{"stopReason":"refusal"}`),
			Want:   []string{`failed: the agent stopped before its task was done, and gave the reason "refusal"`},
		},
		"a login": {
			Output: greeted + `{"jsonrpc":"2.0","id":2,"error":{"code":-32000,"message":"Log in."}}`,
			Want:   []string{"failed: the agent answered session/new with an error: Log in."},
		},
		"another version": {
			Output: answer(1, `{"protocolVersion":2}`),
			Want:   []string{"failed: the agent speaks version 2 of the Agent Client Protocol, and agentrun version 1: use another release of the agent"},
		},
	})
}

func TestAPermittedCallHasBegun(t *testing.T) {
	asks := `{"jsonrpc":"2.0","id":0,"method":"session/request_permission","params":{"sessionId":"s",` +
		`"toolCall":{"toolCallId":"t","status":"pending","kind":"execute","title":"make test"},"options":[]}}` + "\n"
	records := agenttest.Feed(ForCommand(protocol.ACP{}).NewTranslator(agenttest.Setup(protocol.Spec{})), opened+asks)
	if want := (agent.ToolStarted{ID: "t", Name: "execute", Summary: "make test"}); len(records) != 1 || records[0] != agent.Record(want) {
		t.Errorf("got %+v, want %+v", records, want)
	}
}

func TestTheModelAndThenTheEffortAreChosen(t *testing.T) {
	options := func(category, values string) string {
		return fmt.Sprintf(`{"sessionId":"s","configOptions":[{"type":"select","id":"my-%s","name":"n","category":%[1]q,"currentValue":"a","options":%s}]}`, category, values)
	}
	for effort, want := range map[string]string{"low": `"method":"session/prompt"`, "high": `does not offer the effort "high": choose from low`} {
		d := ForCommand(protocol.ACP{}).NewTranslator(agenttest.Setup(protocol.Spec{Model: "m", Effort: effort})).(agent.Dialogue)
		agenttest.Feed(d, greeted+answer(2, options("model", `[{"group":"g","name":"g","options":[{"name":"m","value":"m"}]}]`))+
			answer(3, options("thought_level", `[{"name":"low","value":"low"}]`))+answer(4, "{}"))
		sent, last := d.TakeInput()
		if got := string(sent) + d.Conclude(0).Detail; !strings.Contains(got, `"configId":"my-model"`) || !strings.Contains(got, want) || last != (effort == "high") {
			t.Errorf("got %s and last=%v, want %s", got, last, want)
		}
	}
}

func TestOnlyASessionThatCanBeFoundAgainHasAnID(t *testing.T) {
	for output, want := range map[string]string{
		opened: "s",
		greeted + answer(2, `{"sessionId":"../s"}`):                         "",
		answer(1, `{"protocolVersion":1}`) + answer(2, `{"sessionId":"s"}`): "",
	} {
		translator := Runtime{copilot()}.NewTranslator(agenttest.Setup(protocol.Spec{}))
		if agenttest.Feed(translator, output); translator.Conclude(0).SessionID != want {
			t.Errorf("%s gives the ID %q, want %q", output, translator.Conclude(0).SessionID, want)
		}
	}
}

func TestAnAgentThatCountsItsSessionsReplacesNoOtherRuns(t *testing.T) {
	run := func(resume *transcript.Restored) (id, sent string) {
		setup := agenttest.Setup(protocol.Spec{})
		setup.Resume = resume
		d := ForCommand(protocol.ACP{}).NewTranslator(setup).(agent.Dialogue)
		agenttest.Feed(d, opened)
		input, _ := d.TakeInput()
		return d.Conclude(0).SessionID, string(input)
	}
	first, _ := run(nil)
	if second, _ := run(nil); first == second {
		t.Errorf("two runs are saved as %q", first)
	}
	if id, sent := run(&transcript.Restored{ID: first}); id != first || strings.Count(sent, `"sessionId":"s"`) != 2 {
		t.Errorf("the session %q goes on as %q, with the requests\n%s", first, id, sent)
	}
}

func TestRequestsAfterTheEndTakeBoundedMemory(t *testing.T) {
	d := ForCommand(protocol.ACP{}).NewTranslator(agenttest.Setup(protocol.Spec{})).(agent.Dialogue)
	agenttest.Feed(d, opened+done+strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"`+strings.Repeat("<", maxQuotedBytes)+`"}`+"\n", 500))
	if kept, _ := d.TakeInput(); len(kept) > 2*maxDueBytes {
		t.Errorf("%d bytes of answers are kept", len(kept))
	}
}

func TestAPodsOwnVariableIsNeverTakenForTheKey(t *testing.T) {
	described := protocol.ACP{Command: []string{"a"}, Protocol: protocol.ProtocolAnthropic, KeyVariable: "CLOUD_SECRET"}
	spec := &protocol.Spec{ACP: described, Pod: &protocol.Pod{}}
	if _, err := ForCommand(described).Connect(spec, agent.Secrets{}, agenttest.Env{"CLOUD_SECRET": "s3"}); err == nil {
		t.Error("a variable that the run does not set was taken")
	}
	spec.Environment.Vars = []protocol.Var{{Name: "CLOUD_SECRET"}}
	if _, err := ForCommand(described).Connect(spec, agent.Secrets{}, agenttest.Env{"CLOUD_SECRET": "s3"}); err != nil {
		t.Error(err)
	}
}

func FuzzDialogue(f *testing.F) {
	f.Add(text("A") + done)
	f.Add(update(`"sessionUpdate":"tool_call","toolCallId":"t","title":"t","kind":"execute","rawInput":{"command":["a",1]},"rawOutput":{"exitCode":"1"}`))
	f.Add(`{"jsonrpc":"2.0","id":"r","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"t"},"options":[]}}`)
	f.Fuzz(func(t *testing.T, output string) {
		d := ForCommand(protocol.ACP{}).NewTranslator(agenttest.Setup(protocol.Spec{})).(agent.Dialogue)
		open := map[string]bool{}
		for _, record := range agenttest.Feed(d, opened+output) {
			if start, ok := record.(agent.ToolStarted); ok {
				open[start.ID] = true
			} else if end, ok := record.(agent.ToolEnded); ok && !open[end.ID] {
				t.Errorf("the tool call %q ends with no start", end.ID)
			}
		}
		sent, _ := d.TakeInput()
		for line := range strings.Lines(string(sent)) {
			if !agent.Decode[message]([]byte(line)).valid() {
				t.Errorf("the client sends %q", line)
			}
		}
	})
}
