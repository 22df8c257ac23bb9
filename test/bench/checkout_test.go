package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/gitserver"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// BenchmarkCheckout times a run on a workspace that has the repository in its cache, from the runner's start to the
// agent's. That takes in a fetch over HTTPS and the sandbox, which its peer does without.
func BenchmarkCheckout(b *testing.B) {
	// Neither side, and no later benchmark, should pay for earlier writes.
	b.Cleanup(syscall.Sync)
	files := map[string]string{}
	for i := range size(20000) {
		files[fmt.Sprintf("pkg%d/file%d.txt", i/100, i)] = strings.Repeat(fmt.Sprintf("line of file %d\n", i), 100)
	}
	server, job := gitserver.Start(b), standIn(b, "")
	flags := []string{"--workspace", job.Mkdir("workspace"), "--repo", server.Seed(b, "app", files), "--git-credentials", server.Credentials(b)}
	job.Run(flags...).Expect(protocol.StatusFinished)
	// Loose objects would slow the peer down, and the cache has none.
	server.Git(b, "app", "gc", "--quiet")

	f := figure{what: fmt.Sprintf("Checkout: %d files, warm", len(files)), peer: "`git worktree add`", unit: "ms", target: atMost(ratio, 1.3)}
	f.ours, f.theirs = byTurns(5, func() float64 {
		syscall.Sync()
		var process *runnertest.Process
		defer func() { process.Wait().Expect(protocol.StatusFinished) }()
		return milliseconds(func() {
			process = job.Start(flags...)
			process.Await("start")
		})
	}, func() float64 {
		syscall.Sync()
		cmd := exec.Command("git", "-C", server.Path("app"), "worktree", "add", "--detach", b.TempDir(), "main")
		cmd.Env = job.Env
		return milliseconds(func() { run(b, cmd) })
	})
	report(b, f)
}
