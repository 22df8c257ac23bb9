package cli_test

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// chatter is a CLI that never stops talking.
const chatter = `while sleep 0.05; do
	echo '{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"More."}]}}'
done`

func pipe(t *testing.T) (read, write *os.File) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		read.Close()
		write.Close()
	})
	return read, write
}

func expectCleanedUp(t *testing.T, job *runnertest.Job) {
	t.Helper()
	if left, err := os.ReadDir(job.TempDir); err != nil || len(left) > 0 {
		t.Errorf("left in TMPDIR: %v, %v", left, err)
	}
}

func TestClosedOutputStopsTheRunInGoodOrder(t *testing.T) {
	job := runnertest.New(t, "claude-code")
	job.StandIn(chatter)
	cmd := job.Command(append([]string{"claude-code", "--timeout", "120"}, job.Flags...)...)
	read, write := pipe(t)
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = write, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	write.Close()
	if _, err := bufio.NewReader(read).ReadString('\n'); err != nil {
		t.Error(err)
	}
	read.Close()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != protocol.ExitFailed || !strings.Contains(stderr.String(), "broken pipe") {
		t.Errorf("got %v and %q, want exit code 1 and the cause", err, stderr.String())
	}
	expectCleanedUp(t, job)
}

func TestHangupStopsTheRunInGoodOrder(t *testing.T) {
	job := runnertest.New(t, "claude-code")
	job.StandIn(chatter)
	cmd := job.Command(append([]string{"claude-code"}, job.Flags...)...)
	run := job.StartCommand(runnertest.HearingHangups(cmd))
	run.Await("text")
	run.Signal(syscall.SIGHUP)
	run.Wait().Expect(protocol.StatusInterrupted)
	expectCleanedUp(t, job)
}

func TestSignalEndsTheWaitForAPrompt(t *testing.T) {
	job := runnertest.New(t, "claude-code")
	cmd := job.Command("claude-code")
	read, write := pipe(t)
	cmd.Stdin = read
	run := job.StartCommand(cmd)
	// This is more than a pipe holds, so the runner is reading by the time that it returns.
	if _, err := write.WriteString(strings.Repeat("x", 2<<20)); err != nil {
		t.Fatal(err)
	}
	run.Signal(syscall.SIGINT)
	run.Wait().Expect(protocol.StatusInterrupted)
	if code := cmd.ProcessState.ExitCode(); code != 130 {
		t.Errorf("exit code %d, want 130", code)
	}
}
