package faults

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// memoryCap is the memory that a pod requests by default.
const memoryCap = 256 << 20

// capped returns agentrun, in which each process may have so many bytes of writable memory.
func capped(job *runnertest.Job, bytes int, args ...string) *exec.Cmd {
	cmd := job.Command(slices.Concat([]string{job.Runtime}, job.Flags, args)...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, bytes>>10), "sh"}, cmd.Args...)
	return cmd
}

// bounded is an input that has a limit.
type bounded struct {
	// flag names its file. With none it is standard input.
	flag  string
	limit int
	// A valid one is head, any number of fill, and tail.
	head, fill, tail string
	// growth is how many times longer it is as JSON, if that is more than once. It may take as much more memory.
	growth int
}

const pngHead = "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR"

var inputs = map[string]bounded{
	"prompt on standard input":     {limit: protocol.MaxPromptBytes, fill: "a"},
	"prompt":                       {flag: "--prompt-file", limit: protocol.MaxPromptBytes, fill: "a"},
	"prompt of control characters": {flag: "--prompt-file", limit: protocol.MaxPromptBytes, fill: "\x01", growth: len(`\u0001`)},
	"image":                        {flag: "--image", limit: protocol.MaxImageBytes, head: pngHead, fill: "\x00"},
	"schema":                       {flag: "--output-schema", limit: protocol.MaxSchemaBytes, head: `{"type":"object","title":"`, fill: "a", tail: `"}`},
	"brief":                        {flag: "--brief", limit: protocol.MaxBriefBytes, fill: "a"},
	"context file":                 {flag: "--context-file", limit: protocol.MaxContextBytes, fill: "a"},
}

// command gives a job an input of some size. Past the limit it has a hole, and takes no room.
func (b bounded) command(t *testing.T, job *runnertest.Job, size int64, memory int) *exec.Cmd {
	t.Helper()
	filled := int(min(size, int64(b.limit+1))) - len(b.head) - len(b.tail)
	path := job.WriteFile("inputs/input", b.head+strings.Repeat(b.fill, filled)+b.tail)
	if err := os.Truncate(path, size); err != nil {
		t.Fatal(err)
	}
	if b.flag != "" {
		return capped(job, memory, b.flag, path)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	cmd := capped(job, memory)
	cmd.Stdin = file
	return cmd
}

func TestAnInputAtItsLimitRunsUnderAMemoryCap(t *testing.T) {
	for name, input := range inputs {
		t.Run(name, func(t *testing.T) {
			job := standIn(t, `wc -c >received; result {}`)
			job.StartCommand(input.command(t, job, int64(input.limit), memoryCap*max(1, input.growth))).Wait().Expect(protocol.StatusFinished)
			received, _ := strconv.Atoi(strings.TrimSpace(job.ReadFile("work/received")))
			if onStdin := strings.HasPrefix(name, "prompt") || name == "image"; onStdin && received < input.limit {
				t.Errorf("the CLI received %d bytes of %d", received, input.limit)
			}
		})
	}
}

func TestAnInputPastItsLimitIsRefusedUnderAMemoryCap(t *testing.T) {
	for name, input := range inputs {
		for excess, size := range map[string]int64{"by a byte": int64(input.limit) + 1, "by far": 1 << 40} {
			t.Run(name+"/"+excess, func(t *testing.T) {
				job := standIn(t, `touch started`)
				job.StartCommand(input.command(t, job, size, memoryCap)).Wait().Expect(protocol.StatusRejected, fmt.Sprint("limit of ", input.limit))
				wantEmpty(t, job.Dir)
				wantEmpty(t, job.TempDir)
			})
		}
	}
}

func TestALineFarAboveTheMemoryCapIsRead(t *testing.T) {
	job := standIn(t, fmt.Sprintf(`printf '{"type":"noise","text":"'; head -c %d /dev/zero | tr '\0' x; echo '"}'; result done`, 2*memoryCap))
	job.StartCommand(capped(job, memoryCap)).Wait().Expect(protocol.StatusFinished)
}

// Without this, the tests above would also pass on a kernel that ignores the cap. The CLI inherits the runner's cap and
// is the one to pass it, because a Go program that does so dies in several ways, some of them silent.
func TestTheMemoryCapBinds(t *testing.T) {
	job := standIn(t, fmt.Sprintf(`dd if=/dev/zero of=/dev/null bs=%d count=1 status=none && result done`, memoryCap))
	job.StartCommand(capped(job, memoryCap)).Wait().Expect(protocol.StatusFailed, "memory exhausted")
	job.StartCommand(capped(job, 2*memoryCap)).Wait().Expect(protocol.StatusFinished)
}
