package workspace_test

import (
	"fmt"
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

func TestASecondRunHasTheFilesAndTheConversation(t *testing.T) {
	forEach(t, runnertest.Runtimes, func(t *testing.T, runtime string) {
		m := newTeam(t)
		job := runnertest.New(t, runtime, shell("echo one >first"), fakemodel.Say("The first answer."))
		job.Prompt = "The first task."
		first := job.Run(m.task("a", "--brief", job.WriteFile("brief", "The first brief."))...)
		first.Expect(protocol.StatusFinished)
		if got := first.End.Repositories[0]; !got.Changed || got.Pushed || !first.End.Resumable {
			t.Fatalf("got\n%s", first)
		}

		job.Prompt = "The second task."
		job.Script(shell("cp first second"), done)
		second := job.Run(m.heir("a", "--task-id", "b", "--push", "fix", "--brief", job.WriteFile("brief", "The second brief."))...)
		second.Expect(protocol.StatusFinished)
		second.ExpectUsage(job.Model.Calls().Tokens())
		m.expectPushed(second, "fix", "A first", "A second")
		expectIn(t, string(job.Model.Calls().Last().Body), "The first task.", "The first answer.", "The second task.", "The second brief.")
		if second.Start.Cwd != first.Start.Cwd || second.End.SessionID != first.End.SessionID {
			t.Errorf("the directory or the session changed\n%s", second)
		}
		job.Run(m.heir("a", "--task-id", "c")...).Expect(protocol.StatusRejected, "b has continued it since")
	})
}

// await polls, for what no event tells of.
func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestARetryGoesOnAfterThePodWasKilled(t *testing.T) {
	forEach(t, runnertest.Runtimes, func(t *testing.T, runtime string) {
		m := newTeam(t)
		spec := protocol.Spec{Workspace: protocol.Workspace{
			Dir: m.workspace, TaskID: "0f8fad5b-d9cb-469f-a165-70867728950e", Name: "fix-parser",
			Repositories: []protocol.Repository{{URL: strings.TrimSuffix(m.url, ".git") + "/", Push: &protocol.Push{}}},
			Allowed:      []protocol.Repository{{URL: m.url, Credentials: protocol.File{Path: m.secret}}},
		}}
		spec.Context.Files = []protocol.ContextFile{{Path: "docs/spec.md", Source: protocol.File{Path: m.secret + "/username"}}}
		job := runnertest.New(t, runtime, shell("echo one >first; echo $((6*7))-was-seen"), held)
		first := startPod(t, job, spec)
		first.AwaitModel(fakemodel.Calls.Held)
		await(t, "a checkpoint that says resumable", func() bool {
			report, _ := protocol.ParseReport(job.ReadFile("termination-log"))
			return report.Resumable
		})
		await(t, "the transcript", func() bool { return grep(m.root(spec.Workspace.TaskID)+"/state", "42-was-seen") })
		first.Signal(syscall.SIGKILL)

		spec.Workspace.Retry = true
		job.Script(shell("cp first second; ls -d .agent_context*"), done)
		result := startPod(t, job, spec).Wait()
		result.Expect(protocol.StatusFinished)
		m.expectPushed(result, "agent/fix-parser/0f8fad5b", "A first", "A second")
		expectIn(t, toolOutput(job), "42-was-seen")
		expectNotIn(t, toolOutput(job), ".agent_context-2")
	})
}

// grep reports whether a JSON lines file under dir, which may be changing, holds text.
func grep(dir, text string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".jsonl") {
			content, _ := os.ReadFile(path)
			found = found || strings.Contains(string(content), text)
		}
		return nil
	})
	return found
}

func TestAContinuedRunWaitsForTheEarlierOne(t *testing.T) {
	m := newTeam(t)
	job := claude(t, held)
	first := job.Start(m.task("a")...)
	first.AwaitModel(fakemodel.Calls.Held)

	second := claude(t, shell("touch new"), done).Start(m.heir("a", "--task-id", "b", "--push", "fix")...)
	if wait := second.Await("preparing").(*protocol.Preparing); wait.Step != protocol.StepWaitingForRun || wait.Holder != "a" {
		t.Errorf("got %+v", wait)
	}
	job.Model.Release("held")
	first.Wait().Expect(protocol.StatusFinished)
	m.expectPushed(second.Wait(), "fix", "A new")
}

func TestARunThatCannotBeContinuedIsRefusedAndKept(t *testing.T) {
	m := newTeam(t)
	job := claude(t, shell("touch new"), done)
	job.Run(m.task("a")...).Expect(protocol.StatusFinished)
	job.Script(done)

	job.Run(m.task("a")...).Expect(protocol.StatusRejected, "has run already")
	job.Run(m.heir("a", "--repo", m.URL("other"))...).Expect(protocol.StatusRejected, "did not work on")
	job.Run(m.heir("a", "--repo", m.url+"#v2")...).Expect(protocol.StatusRejected, `did not start from "v2"`)
	runnertest.New(t, "codex").Run(m.heir("a")...).Expect(protocol.StatusRejected, "one of claude-code")
	must(t, os.RemoveAll(m.root("a")+"/state/projects"))
	job.Run(m.heir("a")...).Expect(protocol.StatusRejected, "transcript", "is missing")
	if len(job.Model.Calls()) > 0 || !exists(m.root("a")+"/work/new") {
		t.Error("the model was called, or the edit is gone")
	}
}

func TestARunInALocalDirectoryIsContinuedThere(t *testing.T) {
	m := newTeam(t)
	job := claude(t, shell("touch first"), fakemodel.Say("The first answer."))
	job.Run("--workspace", m.workspace, "--task-id", "local", "--local-dir", job.Dir).Expect(protocol.StatusFinished)
	job.Script(shell("cp first second"), done)
	job.Run(m.heir("local", "--local-dir", t.TempDir())...).Expect(protocol.StatusRejected, "it worked in "+job.Dir)
	job.Run(m.heir("local")...).Expect(protocol.StatusFinished)
	expectIn(t, string(job.Model.Calls().Last().Body), "The first answer.")
	if files := contents(t, job.Dir); len(files) != 2 {
		t.Errorf("got %v", files)
	}
}

func TestARefreshedLoginOutlivesItsPod(t *testing.T) {
	m := newTeam(t)
	const login = `{"claudeAiOauth":{"accessToken":%q,"refreshToken":%q,"expiresAt":9999999999999,"scopes":["user:inference"]}}`
	const file = "$CLAUDE_CONFIG_DIR/.credentials.json"
	job := claude(t, shell("sed -i s/first-refresh/second-refresh/ "+file), done)
	var spec protocol.Spec
	spec.Credentials.LoginFile = protocol.File{Path: job.WriteFile("secrets/login", fmt.Sprintf(login, job.Key, "first-refresh")), Origin: `Secret "login"`}
	startPod(t, job, spec).Wait().Expect(protocol.StatusRejected, "needs a workspace")

	spec.Workspace = protocol.Workspace{Dir: m.workspace, TaskID: "a"}
	first := startPod(t, job, spec).Wait()
	first.Expect(protocol.StatusFinished)
	if first.End.Sandbox.CredentialsHidden {
		t.Error("the login is reported as hidden")
	}

	spec.Workspace.TaskID = "b"
	job.Script(shell("grep -o '[a-z]*-refresh' "+file), done)
	startPod(t, job, spec).Wait().Expect(protocol.StatusFinished)
	expectIn(t, toolOutput(job), "second-refresh")
}
