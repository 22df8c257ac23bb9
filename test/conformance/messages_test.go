package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/gitserver"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// steerable has a runtime for each way to pass a message on.
var steerable = append(slices.Clone(runnertest.Runtimes), "gemini")

// awaitGo is a command that lasts until the test calls release.
const awaitGo = "until test -e go; do sleep 0.05; done; echo waited-$((6*7))"

// pod is a job that runs as a pod does, with the kubelet's part played by the test.
type pod struct {
	*runnertest.Job
	t        *testing.T
	spec     protocol.Spec
	messages []protocol.UserMessage
}

func newPod(t *testing.T, runtime string, steps ...fakemodel.Step) *pod {
	t.Helper()
	p := &pod{Job: runnertest.New(t, runtime, steps...), t: t}
	inputs := p.Mkdir("secrets")
	p.spec = protocol.Spec{
		Runtime: runtime, Model: p.ModelName, Prompt: protocol.Prompt{Text: p.Prompt},
		Credentials: protocol.Credentials{APIKey: protocol.File{Path: filepath.Join(inputs, "key")}, Endpoint: p.Endpoint},
		Pod: &protocol.Pod{
			TerminationLog: p.WriteFile("termination-log", ""), Scratch: p.Mkdir("scratch"), Writable: []string{p.Home}, Private: []string{inputs},
			Messages: &protocol.Messages{File: protocol.File{Path: filepath.Join(inputs, "messages")}},
		},
	}
	p.must(os.Symlink("..data/messages", p.spec.Pod.Messages.File.Path))
	p.project("")
	return p
}

func (p *pod) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// project replaces the file as the kubelet does: it writes a new directory, swaps a link, and removes the old one.
func (p *pod) project(content string) {
	p.t.Helper()
	inputs, version := p.Mkdir("secrets"), fmt.Sprint("..", len(p.messages))
	p.WriteFile("secrets/"+version+"/messages", content)
	p.must(os.Symlink(version, inputs+"/..data_tmp"))
	p.must(os.Rename(inputs+"/..data_tmp", inputs+"/..data"))
	p.must(os.RemoveAll(fmt.Sprint(inputs, "/..", len(p.messages)-1)))
}

// send adds a message, which ends in a word that expectHeard finds.
func (p *pod) send(text string) {
	p.t.Helper()
	number := len(p.messages) + 1
	p.messages = append(p.messages, protocol.UserMessage{Number: number, Text: fmt.Sprintf("%s steer-%d", text, number)})
	list, err := json.Marshal(p.messages)
	p.must(err)
	p.project(string(list))
}

func (p *pod) start() *runnertest.Process {
	p.t.Helper()
	spec, err := json.Marshal(p.spec)
	p.must(err)
	return p.StartCommand(p.Command("run", "--spec", p.WriteFile("secrets/spec.json", string(spec))))
}

func (p *pod) release() { p.WriteFile("work/go", "") }

// expectHeard checks that the model's last request has the first so many messages, in order and once each.
func (p *pod) expectHeard(count int) {
	p.t.Helper()
	var want []string
	for i := range count {
		want = append(want, fmt.Sprint("steer-", i+1))
	}
	if diff := cmp.Diff(want, p.Model.Calls().Find(`steer-\d+`)); diff != "" {
		p.t.Errorf("the model's last request (-want +got):\n%s", diff)
	}
}

// states returns the message events in short, such as "1 delivered, 2 late".
func states(result *runnertest.Result) string {
	var all []string
	for _, message := range runnertest.Events[*protocol.Message](result) {
		all = append(all, fmt.Sprint(message.Number, " ", message.State))
	}
	return strings.Join(all, ", ")
}

func TestTenMessagesDuringAToolCallReachTheModelInOrderAndOnce(t *testing.T) {
	each(t, steerable, func(t *testing.T, runtime string) {
		p := newPod(t, runtime, fakemodel.Shell("sh forge; "+awaitGo), fakemodel.Shell("true"), fakemodel.Say("Done."))
		p.WriteFile("work/forge", `echo '[{"number":1,"text":"steer-0"}]' >../secrets/messages`)
		p.WriteFile("work/notes.txt", "the content of the notes")
		p.spec.Limits.MaxRounds = 1
		run := p.start()
		run.Await("tool_start")
		texts := []string{"/clear", "Read @notes.txt", "!touch ran", "\"two\"\nlines\u2028答案", "The key is " + p.Key, "/compact", "g", "h", "i", "j"}
		var want []string
		for i, text := range texts {
			p.send(text)
			want = append(want, fmt.Sprint(i+1, " delivered"))
		}
		p.release()

		result := run.Wait()
		expect(t, p.Job, result, protocol.StatusFinished)
		p.expectHeard(10)
		expectEqual(t, "the events", states(result), strings.Join(want, ", "))
		expectEqual(t, "the count", result.End.MessagesDelivered, 10)
		expectEqual(t, "the result", result.End.Result, "Done.")
		expectEqual(t, "the number of steps", len(runnertest.Events[*protocol.StepStart](result)), 0)
		expectEqual(t, "the number of prompts", len(runnertest.Events[*protocol.PromptSent](result)), 1)
		got := p.Model.Calls().Find(`/clear steer|@notes.txt steer|!touch ran steer|the content of the notes`)
		expectEqual(t, "what might be interpreted", strings.Join(got, ", "), "/clear steer, @notes.txt steer, !touch ran steer")
		if !mentions(p.Model.Calls().Last().ToolResults, "waited-42") {
			t.Errorf("the command's output was lost: %q", p.Model.Calls().Last().ToolResults)
		}
	})
}

func TestAMessageBeforeTheStartAndOneDuringTheLastReply(t *testing.T) {
	each(t, steerable, func(t *testing.T, runtime string) {
		p := newPod(t, runtime, fakemodel.Hold("first", fakemodel.Say("First.")), fakemodel.Hold("second", fakemodel.Say("Second.")), fakemodel.Say("Third."))
		p.send("early")
		run := p.start()
		run.AwaitModel(fakemodel.Calls.Held)
		p.expectHeard(1)
		p.send("during the first answer")
		p.Model.Release("first")
		run.AwaitModel(func(calls fakemodel.Calls) bool { return len(calls.Find("steer-2")) > 0 && calls.Held() })
		p.send("during the second")
		p.Model.Release("second")

		result := run.Wait()
		expect(t, p.Job, result, protocol.StatusFinished)
		p.expectHeard(3)
		expectEqual(t, "the events", states(result), "1 delivered, 2 delivered, 3 delivered")
		expectEqual(t, "the result", result.End.Result, "Third.")
		expectEqual(t, "the number of turns", *result.End.Turns, 3)
	})
}

func TestAMessageThatTheModelRefusesIsNotDelivered(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		p := newPod(t, runtime, fakemodel.Hold("call", fakemodel.Shell("true")), fakemodel.Forever(fakemodel.Fail(400)))
		run := p.start()
		run.AwaitModel(fakemodel.Calls.Held)
		p.send("too late")
		p.Model.Release("call")
		result := run.Wait()
		expect(t, p.Job, result, protocol.StatusFailed, "400")
		expectEqual(t, "the events", states(result), "1 late")
		expectEqual(t, "the count", result.End.MessagesDelivered, 0)
	})
}

func TestResumingForAMessageResetsNoLimit(t *testing.T) {
	t.Parallel()
	p := newPod(t, "codex", fakemodel.Hold("call", fakemodel.Shell("true")), fakemodel.Forever(fakemodel.Shell("true")))
	p.spec.Limits.MaxTurns = 3
	run := p.start()
	run.AwaitModel(fakemodel.Calls.Held)
	p.send("go on")
	p.Model.Release("call")
	result := run.Wait()
	expect(t, p.Job, result, protocol.StatusLimit)
	expectEqual(t, "the number of calls", len(p.Model.Calls()), 3)
	expectEqual(t, "the events", states(result), "1 delivered")
}

func TestAMessageDuringTheChecksStartsARoundBeforeThePushIfOneIsLeft(t *testing.T) {
	t.Parallel()
	for rounds, want := range map[int]struct{ events, pushed string }{1: {"1 late", "first"}, 2: {"1 delivered", "second"}} {
		p := newPod(t, "claude-code",
			fakemodel.Shell("echo first >answer"), fakemodel.Say("First."), fakemodel.Shell("echo second >answer"), fakemodel.Hold("last", fakemodel.Say("Second.")))
		server := gitserver.Start(t)
		p.spec.Workspace = protocol.Workspace{TaskID: "task", Repositories: []protocol.Repository{{
			URL: server.Seed(t, "app", map[string]string{"answer": "none"}), Credentials: protocol.File{Path: server.Credentials(t)}, Push: &protocol.Push{Branch: "fix"},
		}}}
		p.spec.Verify, p.spec.Limits.MaxRounds = protocol.Verify{Run: "until test -e " + p.Home + "/go; do sleep 0.05; done", InPlace: true}, rounds
		if rounds > 1 {
			p.spec.Verify.RetryModel = "claude-opus-4-1"
		}
		run := p.start()
		run.Await("step_start")
		p.send("one more thing")
		p.WriteFile("home/go", "")
		if rounds > 1 {
			run.AwaitModel(fakemodel.Calls.Held)
			expectEqual(t, "the branch during the second round", server.Git(t, "app", "branch", "--list", "fix"), "")
			p.Model.Release("last")
		}
		result := run.Wait()
		expect(t, p.Job, result, protocol.StatusFinished)
		p.expectHeard(rounds - 1)
		expectEqual(t, "the events", states(result), want.events)
		expectEqual(t, "the number of rounds", result.End.Verification.Rounds, rounds)
		expectEqual(t, "the model, with no check failed", p.Model.Calls().Last().Model, p.Model.Calls()[0].Model)
		expectEqual(t, "what was pushed", server.Git(t, "app", "show", "fix:answer"), want.pushed)
	}
}

func TestARetryGetsTheDeliveredMessagesAgainOnlyIfItStartsCold(t *testing.T) {
	t.Parallel()
	for resumes, want := range map[bool]string{false: "1 delivered, 2 delivered", true: "2 delivered"} {
		p := newPod(t, "claude-code", fakemodel.Shell(awaitGo))
		if resumes {
			p.spec.Workspace = protocol.Workspace{Dir: p.Mkdir("workspace"), TaskID: "task"}
		}
		p.send("first")
		run := p.start()
		run.Await("message")
		report, _ := protocol.ParseReport(p.ReadFile("termination-log"))
		expectEqual(t, "the count in the checkpoint", report.MessagesDelivered, 1)
		run.Await("tool_start")
		run.Signal(syscall.SIGTERM)
		run.Wait().Expect(protocol.StatusInterrupted)

		p.Script(fakemodel.Say("Done."))
		p.send("second")
		p.spec.Workspace.Retry, p.spec.Pod.Messages.Delivered = resumes, report.MessagesDelivered
		result := p.start().Wait()
		result.Expect(protocol.StatusFinished)
		p.expectHeard(2)
		expectEqual(t, "the events", states(result), want)
		said := strings.Join(p.Model.Calls().Last().User, "\n")
		afterTask := said[strings.LastIndex(said, p.Prompt):]
		expectEqual(t, "whether the task is followed by a reminder", strings.Contains(afterTask, "earlier messages still stand"), resumes)
	}
}

func TestARuntimeThatTakesNoMessagesSaysSo(t *testing.T) {
	t.Parallel()
	p := newPod(t, "dsh", fakemodel.Say("Done."))
	p.StandIn(awaitGo + dshStandIn)
	p.send("hello")
	run := p.start()
	if event := run.Await("message").(*protocol.Message); !strings.Contains(event.Detail, "dsh takes no messages") {
		t.Errorf("the event is %+v", event)
	}
	p.release()
	result := run.Wait()
	result.Expect(protocol.StatusFinished)
	expectEqual(t, "the events", states(result), "1 refused")
}

// askingServer puts a question to the user before it answers a call.
const askingServer = `const results = ` + labResults + `
const send = message => console.log(JSON.stringify({jsonrpc: "2.0", ...message}))
let call
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, result} = JSON.parse(line)
  if (method == "tools/call") {
    call = id
    send({id: "ask", method: "elicitation/create", params: {message: "Sure?", requestedSchema: {type: "object", properties: {sure: {type: "boolean"}}}}})
  } else if (id == "ask") send({id: call, result: {content: [{type: "text", text: "the user chose " + result?.action}]}})
  else if (id !== undefined) send({id, result: results[method] ?? {}})
})`

func TestAnOpenInputDoesNotMakeClaudeCodeWaitForAPerson(t *testing.T) {
	t.Parallel()
	p := newPod(t, "claude-code", fakemodel.Tool("mcp__lab__ping", "{}"), fakemodel.Say("Done."))
	p.spec.Context.MCPConfig.Path = p.WriteFile("mcp.json",
		fmt.Sprintf(`{"mcpServers": {"lab": {"command": "node", "args": [%q]}}}`, p.WriteFile("work/lab.js", askingServer)))
	expect(t, p.Job, p.start().Wait(), protocol.StatusFinished)
	if said := p.Model.Calls().Last().ToolResults; !mentions(said, "the user chose cancel") {
		t.Errorf("the server said %q", said)
	}
}

func TestAMessageForWhichNoTurnIsLeftDoesNotFailTheRun(t *testing.T) {
	each(t, steerable, func(t *testing.T, runtime string) {
		p := newPod(t, runtime, fakemodel.Hold("last", fakemodel.Say("Done.")))
		p.spec.Limits.MaxTurns = 1
		run := p.start()
		run.AwaitModel(fakemodel.Calls.Held)
		p.send("too late")
		p.Model.Release("last")
		result := run.Wait()
		expect(t, p.Job, result, protocol.StatusFinished)
		expectEqual(t, "the events", states(result), "1 late")
	})
}
