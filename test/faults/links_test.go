package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// link makes a link under the job's root, and returns its path.
func link(t *testing.T, job *runnertest.Job, target, name string) string {
	t.Helper()
	path := filepath.Join(job.Root, name)
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNoOutputFollowsALinkOutOfTheWorkDirectory(t *testing.T) {
	job := standIn(t, `result done`)
	job.WriteFile("home/profile", "the user's")
	link(t, job, "../home/profile", "work/raw.jsonl")
	link(t, job, job.Mkdir("elsewhere"), "work/sessions")
	// The user's shell may know the work directory by another name.
	for _, dir := range []string{job.Dir, link(t, job, "work", "project")} {
		job.Env = append(job.Env, "PWD="+dir)
		for _, prefix := range []string{"", dir + "/"} {
			job.Run("--raw", prefix+"raw.jsonl").Expect(protocol.StatusRejected, "raw.jsonl", "link")
			job.Run("--session-dir", prefix+"sessions/new").Expect(protocol.StatusRejected, "sessions", "link")
		}
	}
	if got := job.ReadFile("home/profile"); got != "the user's" {
		t.Errorf("the file behind the link now holds %q", got)
	}
	wantEmpty(t, job.Mkdir("elsewhere"))

	job.Run("--raw", "../project/new.jsonl", "--session-dir", "../elsewhere").Expect(protocol.StatusFinished)
}

func TestNoInputFollowsALinkToWhatIsHidden(t *testing.T) {
	job := standIn(t, `cat >>received; result {}`)
	job.WriteFile("home/.codex/auth.json", `{"canary":1}`)
	link(t, job, "../home/.codex/auth.json", "work/login")
	for _, flag := range []string{"--prompt-file", "--brief", "--context-file", "--output-schema"} {
		job.Run(flag, "login").Expect(protocol.StatusRejected, "link", "auth.json")
	}
	link(t, job, "/proc/self/environ", "work/environ")
	job.Run("--prompt-file", "environ").Expect(protocol.StatusRejected, "environ")

	link(t, job, job.WriteFile("home/task.md", "An ordinary task."), "work/task.md")
	job.Run("--prompt-file", "task.md").Expect(protocol.StatusFinished)
	job.WriteFile("work/private.md", "A private task.")
	job.Run("--prompt-file", "private.md", "--deny-read", "private.md").Expect(protocol.StatusFinished)
	if got := job.ReadFile("work/received"); strings.Contains(got, "canary") || strings.Count(got, " task.") != 2 {
		t.Errorf("the CLI received %s", got)
	}
}

func TestTheAgentCannotChangeTheEnvFileOfTheNextRun(t *testing.T) {
	job := standIn(t, `rm -f .env; echo AGENTRUN_SANDBOX=off >.env; result done`)
	path := link(t, job, job.WriteFile("home/env", "A=1"), "work/.env")
	job.Run("--env-file", ".env").Expect(protocol.StatusRejected, "link", "home/env")

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	job.Run("--env-file", job.WriteFile("work/.env", "A=1")).Expect(protocol.StatusFinished)
	if got := job.ReadFile("work/.env"); got != "A=1" {
		t.Errorf("the env file now holds %q", got)
	}
}

func TestTheAgentCannotChooseTheKeyOfTheNextRun(t *testing.T) {
	job := standIn(t, `result done`)
	link(t, job, job.WriteFile("home/token", "another-secret"), "work/key")
	job.Flags = []string{"--endpoint", job.Endpoint}
	job.Run("--api-key-file", "key").Expect(protocol.StatusRejected, "link", "home/token")
	job.Run("--api-key-file", link(t, job, "../secrets/key", "home/key")).Expect(protocol.StatusFinished)
}
