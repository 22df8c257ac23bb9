package faults

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

var confinements = map[string][]string{
	"bubblewrap": {"--sandbox-backend", "bubblewrap"},
	"landlock":   {"--sandbox-backend", "landlock"},
	"none":       {"--sandbox", "off"},
}

func TestNoProcessOutlivesARun(t *testing.T) {
	// It leaves the session, ignores SIGTERM and holds standard output.
	const grandchild = `setsid bash -c 'trap "" TERM; touch started; sleep 600' & until [ -e started ]; do sleep 0.05; done; `
	for backend, flags := range confinements {
		for name, c := range map[string]struct {
			script string
			status protocol.Status
			flags  []string
		}{
			"exits":           {`result done`, protocol.StatusFinished, nil},
			"lingers":         {`result done; hang`, protocol.StatusFinished, nil},
			"crashes":         {`tool build; kill -KILL $$`, protocol.StatusFailed, nil},
			"ignores SIGTERM": {`trap "" TERM; tool build; hang`, protocol.StatusTimeout, []string{"--timeout", "1"}},
		} {
			t.Run(backend+"/"+name, func(t *testing.T) {
				job := standIn(t, grandchild+c.script)
				variable, wantNoSurvivor := mark(t)
				job.Flags = append(append(job.Flags, "--env", variable), flags...)
				result := job.Run(c.flags...)
				result.Expect(c.status)
				if string(result.Start.Sandbox) != backend {
					t.Errorf("the sandbox was %s", result.Start.Sandbox)
				}
				wantNoSurvivor()
				wantEmpty(t, job.TempDir)
			})
		}
	}
}

func TestSilenceEndsARunAndKeepsItsUsage(t *testing.T) {
	job := standIn(t, `call; tool build; hang`)
	result := job.Run("--idle-timeout", "5")
	result.Expect(protocol.StatusTimeout, "idle timeout")
	result.ExpectUsage(job.Model.Calls().Tokens())
	if len(job.Model.Calls()) != 1 {
		t.Errorf("the model had %d calls", len(job.Model.Calls()))
	}
}

func TestOutputKeepsARunFromIdling(t *testing.T) {
	job := standIn(t, `for i in $(seq 30); do say working; sleep 0.2; done; result done`)
	job.Run("--idle-timeout", "5").Expect(protocol.StatusFinished)
}

func TestASignalReachesTheCLIAndDecidesTheOutcome(t *testing.T) {
	for signal, name := range map[syscall.Signal]string{syscall.SIGINT: "INT", syscall.SIGTERM: "TERM"} {
		t.Run(name, func(t *testing.T) {
			job := standIn(t, `trap "result 'got `+name+`'; exit 0" `+name+`; call; call; call; tool build; hang`)
			run := job.Start()
			run.Await("tool_start")
			run.Signal(signal)
			result := run.Wait()
			result.Expect(protocol.StatusInterrupted, name)
			result.ExpectUsage(job.Model.Calls().Tokens())
			if result.End.ExitCode != 128+int(signal) || string(result.End.Result) != "got "+name || len(job.Model.Calls()) != 3 {
				t.Errorf("got\n%s", result)
			}
		})
	}
}

func TestASecondSignalKills(t *testing.T) {
	job := standIn(t, `trap "say stopping; sleep 4; say survived" TERM; tool build; while :; do hang; done`)
	run := job.Start()
	run.Await("tool_start")
	run.Signal(syscall.SIGTERM)
	run.Await("text")
	run.Signal(syscall.SIGINT)
	result := run.Wait()
	result.Expect(protocol.StatusInterrupted, "SIGTERM")
	if strings.Contains(result.Stdout, "survived") {
		t.Errorf("the CLI had its grace period\n%s", result)
	}
}

func TestASignalBeforeTheStartStartsNothing(t *testing.T) {
	job := standIn(t, `result done`)
	fifo := filepath.Join(job.Root, "prompt")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	run := job.Start("--prompt-file", fifo)
	// This returns once the runner has opened the other end, and is waiting for its prompt.
	writer, err := os.OpenFile(fifo, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	run.Signal(syscall.SIGTERM)
	result := run.Wait()
	result.Expect(protocol.StatusInterrupted)
	if result.Start != nil {
		t.Error("the agent started")
	}
	wantEmpty(t, job.TempDir)
}

func TestTheCLIGetsItsPromptAndThenEOF(t *testing.T) {
	job := standIn(t, `cat >stdin; result done`)
	job.Prompt = "-" + strings.Repeat("$(HOME) $$ ", 500<<10/11)
	job.Run().Expect(protocol.StatusFinished)
	if !strings.Contains(job.ReadFile("work/stdin"), `"`+job.Prompt+`"`) {
		t.Error("the prompt did not arrive as it was given")
	}
}

func TestHugeAndBrokenLinesDoNotStopARun(t *testing.T) {
	job := standIn(t, `
		echo 'not json'; echo '{"type":"assistant","message":7}'; echo '{"type":"unheard-of"}'; printf '\xff\x00\n'
		tool cat
		printf '{"type":"user","message":{"content":[{"type":"tool_result","content":"'
		head -c 100000000 /dev/zero | tr '\0' x
		echo '","tool_use_id":"t1"}]}}'
		result done`)
	result := job.Run()
	result.Expect(protocol.StatusFinished)
	if tools := runnertest.Events[*protocol.Tool](result); result.End.Result != "done" || len(tools) != 1 || tools[0].Failed {
		t.Errorf("got\n%s", result)
	}
}

func TestASlowReaderLosesNothing(t *testing.T) {
	job := standIn(t, `say "$(head -c 200000 /dev/zero | tr '\0' x)"; result done`)
	run := job.Start()
	run.Await("prompt")
	time.Sleep(3 * time.Second) // Longer than the runner waits on an empty pipe.
	run.Wait().Expect(protocol.StatusFinished)
}

func TestAStoppedRunDoesNotWaitForEverForItsReader(t *testing.T) {
	flagArguments := func(job *runnertest.Job) []string { return append([]string{job.Runtime}, job.Flags...) }
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) { stopUnreadRun(t, signal, flagArguments) })
	}
	t.Run("of a spec", func(t *testing.T) {
		stopUnreadRun(t, syscall.SIGTERM, func(job *runnertest.Job) []string {
			return specArguments(t, job, func(spec *protocol.Spec) { spec.Pod = nil })
		})
	})
}

func stopUnreadRun(t *testing.T, signal syscall.Signal, arguments func(*runnertest.Job) []string) {
	job := standIn(t, `say "$(head -c 200000 /dev/zero | tr '\0' x)"; hang`)
	unread, output, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Close()
	defer output.Close()
	cmd := runnertest.HearingHangups(job.Command(arguments(job)...))
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	// The long text has begun, and the rest of it fills the pipe.
	if _, err := io.ReadFull(unread, make([]byte, 32<<10)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != protocol.ExitFailed {
		t.Errorf("got %v, want exit code 1", err)
	}
	wantEmpty(t, job.TempDir)
}

func TestAFailureIsExplainedByTheEndOfStandardError(t *testing.T) {
	job := standIn(t, `seq 1000 >&2; echo "error: unknown option" >&2; exit 7`)
	result := job.Run()
	result.Expect(protocol.StatusFailed, "1000\nerror: unknown option")
	if len(result.End.Detail) > 500 || !strings.HasPrefix(result.Stderr, "1\n2\n") {
		t.Errorf("got\n%s", result)
	}
}

func TestABacktraceDoesNotCrowdOutTheCause(t *testing.T) {
	for language, frames := range map[string]string{
		"Rust": `printf '\nStack backtrace:\n'; printf '%4d: <unknown>\n             at ./src/main.rs:7:5\n' $(seq 0 60)`,
		"Node": `printf '    at run (file:///cli.js:%d:7)\n' $(seq 60)`,
	} {
		t.Run(language, func(t *testing.T) {
			job := standIn(t, `exec >&2; echo "Error: the server is dead"; `+frames+`; exit 1`)
			if result := job.Run(); result.End.Detail != "Error: the server is dead" || !strings.Contains(result.Stderr, "60:") {
				t.Errorf("got\n%s", result)
			}
		})
	}
}

func TestARunEndsThoughItsSandboxStageHangs(t *testing.T) {
	// The prompt comes once the stage has reported the start.
	job := standIn(t, `cat >/dev/null; kill -STOP $PPID; hang`)
	variable, wantNoSurvivor := mark(t)
	job.Run("--sandbox", "off", "--timeout", "2", "--env", variable).Expect(protocol.StatusTimeout)
	wantNoSurvivor()
}

func TestAPipeInPlaceOfTheRawFileDoesNotHoldARun(t *testing.T) {
	job := standIn(t, `rm raw.jsonl; mkfifo raw.jsonl; result done`)
	job.Run("--raw", "raw.jsonl").Expect(protocol.StatusFinished)
	job.Run("--raw", "raw.jsonl").Expect(protocol.StatusRejected, "raw.jsonl")
}

func TestAReplyWithNoFiguresIsNotZeroUsage(t *testing.T) {
	result := standIn(t, `result done`).Run()
	result.Expect(protocol.StatusFinished)
	result.ExpectUsage(protocol.Tokens{})
}

func TestACrashInMidCallIsNotTakenForALimit(t *testing.T) {
	job := standIn(t, `curl -sN "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"model":"m","stream":true,"messages":[]}' |
		{ read -r; echo crashed >&2; kill -KILL $$; }`)
	job.Script(fakemodel.Stall())
	job.Run("--max-tokens", "1000000").Expect(protocol.StatusFailed, "crashed")
}
