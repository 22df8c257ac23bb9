package conformance

import (
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

//go:embed testdata/agent.js
var standInAgent string

// newStandInJob returns a job for the runtime acp, and the end of a command line that starts the stand-in with a fault.
func newStandInJob(t *testing.T, fault string, steps ...fakemodel.Step) (job *runnertest.Job, command []string) {
	t.Helper()
	job = runnertest.New(t, "acp", steps...)
	job.Flags = append(job.Flags, "--acp-protocol", "OpenAIChat", "--acp-url-variable", "LLM_URL", "--acp-key-variable", "LLM_KEY")
	return job, []string{"--", "node", job.WriteFile("agent.js", standInAgent), fault}
}

// test/e2e runs the same command in a pod.
func TestARealAgentByItsCommandAlone(t *testing.T) {
	t.Parallel()
	job := runnertest.New(t, "acp", fakemodel.Say("Nothing to do."), fakemodel.Shell("touch mended"), fakemodel.Say("Mended."))
	result := job.Run("--acp-protocol", "Gemini", "--acp-state-variable", "GEMINI_CLI_HOME", "--verify", "test -e mended",
		"--env", "METADATA_SERVER_DETECTION=none", "--", "gemini", "--acp", "--skip-trust", "--model", "gemini-3.1-pro-preview")

	expect(t, job, result, protocol.StatusFinished)
	expectEqual(t, "the result", result.End.Result, "Mended.")
	if said := job.Model.Calls().Last().Assistant; !mentions(said, "Nothing to do.") {
		t.Errorf("the second round is not in the first one's conversation: %q", said)
	}
}

func TestAnAgentGetsPermissionButNoFileOrTerminal(t *testing.T) {
	t.Parallel()
	job, command := newStandInJob(t, "requests", fakemodel.Say("Done."))
	result := job.Run(command...)

	expect(t, job, result, protocol.StatusFinished)
	if said := string(result.End.Result); !strings.HasPrefix(said, "allow_once; Method not found; Method not found; {") || strings.Contains(said, "true") {
		t.Errorf("the agent was told %s", said)
	}
	if _, err := os.Stat(filepath.Join(job.Dir, "written")); err == nil {
		t.Error("the runner wrote a file for the agent")
	}
	tool := runnertest.Events[*protocol.Tool](result)[0]
	expectEqual(t, "the tool", tool.Command+": "+exitCode(tool), "ls 'a b': 2")
}

func TestAnAgentHasAHomeOfItsOwnWithNoSandboxToo(t *testing.T) {
	t.Parallel()
	job, command := newStandInJob(t, "none", fakemodel.Say("Done."))
	command = slices.Insert(command, 1, "sh", "-c", `touch ~/.agent && exec "$@"`, "sh")
	expect(t, job, job.Run(append([]string{"--sandbox", "off"}, command...)...), protocol.StatusFinished)
	if left, _ := os.ReadDir(job.Home); len(left) > 0 {
		t.Errorf("the agent left %v in the user's home", left)
	}
}

func TestAnAgentIsAskedToStop(t *testing.T) {
	t.Parallel()
	job, command := newStandInJob(t, "cancel", fakemodel.Say("Done."))
	run := job.Start(command...)
	run.Await("tool_start")
	run.Signal(syscall.SIGINT)
	result := run.Wait()
	expect(t, job, result, protocol.StatusInterrupted)
	expectEqual(t, "the result", result.End.Result, "I was asked to stop.")
}

func TestAnAgentThatCannotResumeGetsTheWholeTaskAgain(t *testing.T) {
	t.Parallel()
	job, command := newStandInJob(t, "none", fakemodel.Forever(fakemodel.Say("Done.")))
	result := job.Run(append([]string{"--verify", "test -e tried || { touch tried; echo not yet; exit 1; }"}, command...)...)
	expect(t, job, result, protocol.StatusFinished)
	if said := job.Model.Calls().Last().User; !mentions(said, job.Prompt) || !mentions(said, "not yet") {
		t.Errorf("the second round's prompt is %q", said)
	}
}

func TestWhatAnAgentCannotDoIsRefusedBeforeItsTask(t *testing.T) {
	const onePixel = "GIF89a\x01\x00\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
	refusals := map[string]string{
		"--image ../a.gif":         "takes no images",
		"--mcp-config ../mcp.json": "takes no MCP server with a URL",
		"--model m":                "offers no choice of model",
		"--effort low":             "offers no choice of effort",
		"--no-subagents":           "cannot keep an agent from starting subagents",
		"--session-dir ../saved":   "needs --acp-state-variable",
	}
	each(t, slices.Sorted(maps.Keys(refusals)), func(t *testing.T, flags string) {
		job, command := newStandInJob(t, "none", fakemodel.Say("Done."))
		job.WriteFile("a.gif", onePixel)
		job.WriteFile("mcp.json", `{"mcpServers":{"lab":{"type":"http","url":"http://127.0.0.2:1/mcp"}}}`)
		result := job.Run(slices.Concat(strings.Fields(flags), []string{"--network", "custom", "--allow-host", "127.0.0.2:1"}, command)...)
		result.Expect(protocol.StatusRejected, refusals[flags])
		expectEqual(t, "the number of calls", len(job.Model.Calls()), 0)
	})
}

func TestAnAgentsWordIsNotTakenForSuccess(t *testing.T) {
	done := fakemodel.Say("Done.")
	cases := map[string]struct {
		fault, flags string
		steps        []fakemodel.Step
		status       protocol.Status
		detail       string
	}{
		"401":          {"none", "", []fakemodel.Step{fakemodel.Fail(401)}, protocol.StatusFailed, "HTTP 401"},
		"a later 400":  {"second call", "", []fakemodel.Step{done, fakemodel.Fail(400)}, protocol.StatusFailed, "HTTP 400"},
		"cut off":      {"none", "", []fakemodel.Step{fakemodel.Truncated("The fix is")}, protocol.StatusFailed, "output limit"},
		"refused call": {"refused call", "", []fakemodel.Step{done}, protocol.StatusFailed, "the gateway had refused"},
		"over budget":  {"second call", "--max-tokens 100", []fakemodel.Step{done, done}, protocol.StatusLimit, "100"},
		"no call":      {"no call", "", nil, protocol.StatusFailed, "without a reply from the model"},
	}
	each(t, slices.Sorted(maps.Keys(cases)), func(t *testing.T, name string) {
		c := cases[name]
		job, command := newStandInJob(t, c.fault, c.steps...)
		expect(t, job, job.Run(append(strings.Fields(c.flags), command...)...), c.status, c.detail)
	})
}

func TestACommandThatDoesNotSpeakACPFailsWithItsStderr(t *testing.T) {
	const complain = "echo no such option >&2; "
	cases := map[string][2]string{
		"exits":        {"echo Usage: agent", "never answered in the Agent Client Protocol: check that the command has the option"},
		"floods":       {"yes Usage: agent", "Its output begins with: Usage: agent"},
		"endless line": {"cat /dev/zero", "that are not the Agent Client Protocol"},
		"echoes":       {"cat", "Method not found"},
	}
	each(t, slices.Sorted(maps.Keys(cases)), func(t *testing.T, name string) {
		job := runnertest.New(t, "acp")
		job.Run("--acp-protocol", "Anthropic", "--", "sh", "-c", complain+cases[name][0]).Expect(protocol.StatusFailed, cases[name][1], "no such option")
	})
}

func TestASilentAgentIsStopped(t *testing.T) {
	t.Parallel()
	job, command := newStandInJob(t, "idle")
	job.Flags = append(job.Flags, "--start-timeout", "1")
	for _, command := range [][]string{command, {"--", "sleep", "600"}} {
		job.Run(command...).Expect(protocol.StatusFailed, "made no model call through the gateway within 1s")
	}
}

func TestAFloodEndsTheRunInBoundedMemory(t *testing.T) {
	const maxMiB = 200
	floods := map[string]string{
		"endless line": "not the Agent Client Protocol", "endless text": "over the limit of 4 MiB", "endless tools": "more text and tool calls",
		"endless notices": "neither text nor a tool call", "endless requests": "does not read the answers",
	}
	each(t, slices.Sorted(maps.Keys(floods)), func(t *testing.T, fault string) {
		job, command := newStandInJob(t, fault, fakemodel.Say("Done."))
		cmd := job.Command(slices.Concat([]string{job.Runtime}, job.Flags, command)...)
		peakMiB := runnertest.MeasureMemory(t, cmd)
		expect(t, job, job.StartCommand(cmd).Wait(), protocol.StatusFailed, floods[fault], "the stand-in has started")
		if peak := peakMiB(); peak > maxMiB {
			t.Errorf("a process of the run took %.0f MiB", peak)
		}
	})
}

func TestATimeoutSaysThatTheAgentNeverAnswered(t *testing.T) {
	t.Parallel()
	runnertest.New(t, "acp").Run("--acp-protocol", "Anthropic", "--timeout", "1s", "--", "sleep", "600").
		Expect(protocol.StatusTimeout, "the timeout of 1s passed, and sleep never answered in the Agent Client Protocol", "such as --acp")
}

func TestDoctorGreetsAnAgent(t *testing.T) {
	t.Parallel()
	job, command := newStandInJob(t, "none")
	for want, command := range map[string][]string{"stand-in 1 speaks ACP": command, "the option that turns it on, such as --acp": {"--", "true"}} {
		printed, err := job.Command(slices.Concat([]string{"doctor", "acp"}, job.Flags, command)...).CombinedOutput()
		if !strings.Contains(string(printed), want) || (err == nil) != strings.Contains(want, "speaks") {
			t.Errorf("got %v and\n%s\nwant %q", err, printed, want)
		}
	}
	expectEqual(t, "the number of calls", len(job.Model.Calls()), 0)
}

func TestAnAgentsPathOpensNoHiddenDirectory(t *testing.T) {
	t.Parallel()
	job := runnertest.New(t, "acp")
	keys := filepath.Dir(job.WriteFile(filepath.Base(job.Home)+"/.ssh/keys/id", "private"))
	program := keys + strings.Repeat("/..", strings.Count(keys, "/")) + "/bin/sh"
	job.Run("--acp-protocol", "Anthropic", "--", program, "-c", "cat "+keys+"/id >&2").Expect(protocol.StatusRejected, "not a plain path")
}
