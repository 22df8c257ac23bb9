package workspace_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/gitserver"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestTenRunsShareOneCloneAndNothingElse(t *testing.T) {
	m := newTeam(t)
	look := fmt.Sprintf(`cat %[1]s/runs/*/work/mine %[1]s/runs/*/provenance.json %[1]s/repos/*/HEAD; for cache in %[1]s/repos/*; do touch $cache/mine; done`, m.workspace)
	var jobs []*runnertest.Job
	var runs []*runnertest.Process
	for i := range 10 {
		id := fmt.Sprintf("task-%d", i)
		job := claude(t, shell("echo file-of-"+id+" >mine"), fakemodel.Hold("all", shell(look)), done)
		jobs, runs = append(jobs, job), append(runs, job.Start(m.task(id, "--push", id, "--sandbox-backend", backends[i%2])...))
	}
	for _, run := range runs {
		run.AwaitModel(fakemodel.Calls.Held)
	}
	for _, job := range jobs {
		job.Model.Release("all")
	}
	for i, run := range runs {
		m.expectPushed(run.Wait(), fmt.Sprintf("task-%d", i), "A mine")
		seen := toolOutput(jobs[i])
		expectNotIn(t, seen, "ref: refs/", `"format"`, fmt.Sprintf("file-of-task-%d", (i+1)%10))
		if i%2 == 0 { // Under landlock the pattern matches nothing, since the workspace cannot be listed.
			expectIn(t, seen, fmt.Sprintf("file-of-task-%d", i))
		}
	}
	if planted, _ := filepath.Glob(m.workspace + "/repos/*/mine"); m.Clones() != 1 || len(planted) > 0 {
		t.Errorf("%d clones, and %v in the cache", m.Clones(), planted)
	}
	if locks := contents(t, m.workspace+"/locks"); len(locks) > 0 {
		t.Errorf("locks are left: %v", locks)
	}
}

func TestTheAgentChecksOutAllowedRepositoriesOnly(t *testing.T) {
	forEach(t, backends, func(t *testing.T, backend string) {
		m := newTeam(t)
		library, private := m.Seed(t, "library", map[string]string{"lib.txt": "the library's text"}), m.Seed(t, "private", nil)
		job := claude(t,
			shell(fmt.Sprintf("agentrun repo list; agentrun repo checkout %s; env -u AGENTRUN_REPO_URL agentrun repo list; true", private)),
			shell(fmt.Sprintf("cd $(agentrun repo checkout %s/ --ref main) && cat lib.txt && touch new", library)),
			done)
		result := job.Run(m.task("a", "--allow-repo", library, "--sandbox-backend", backend)...)
		result.Expect(protocol.StatusFinished)
		expectIn(t, toolOutput(job), "(not checked out)", "is not allowed on this workspace", "has lost AGENTRUN_REPO_URL", "the library's text")
		expectIn(t, job.Model.Calls().Last().System, "agentrun repo checkout")
		if got := result.End.Repositories; len(got) != 2 || got[0].Changed || got[1].URL != library || !got[1].Changed {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSeveralRepositoriesLieSideBySide(t *testing.T) {
	m := newTeam(t)
	namesake := m.Seed(t, "fork/app", map[string]string{"fork.txt": ""})
	result := claude(t, shell("touch app/new app-*/fork.txt; for d in app-*; do touch $d/other; done"), done).Run(m.repo("--repo", namesake, "--push", "fix")...)
	result.Expect(protocol.StatusFinished)
	if m.git("diff", "--name-only", "main", "fix") != "new" || m.Git(t, "fork/app", "diff", "--name-only", "main", "fix") != "other" {
		t.Errorf("got\n%s", result)
	}
}

func awaitWait(t *testing.T, run *runnertest.Process, holder string) {
	t.Helper()
	if wait := run.Await("preparing").(*protocol.Preparing); wait.Step != protocol.StepWaitingForDirectory || wait.Holder != holder {
		t.Errorf("got %+v, want a wait for %q", wait, holder)
	}
}

func TestRunsTakeTurnsInALocalDirectory(t *testing.T) {
	t.Parallel()
	dir := gitserver.WriteFiles(t, t.TempDir(), map[string]string{"log": "", ".agent_context/own": "the user's"})
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	want := contents(t, dir)

	job := claude(t, shell("cat .agent_context-2/spec.md >>log"), fakemodel.Hold("held", shell("echo first >>log")), done)
	first := job.Start("--local-dir", dir, "--task-id", "first", "--context-file", job.WriteFile("spec.md", "spec\n"))
	first.AwaitModel(fakemodel.Calls.Held)
	second, cancelled := claude(t, shell("echo second >>log"), done).Start("--local-dir", link), claude(t).Start("--local-dir", dir)
	awaitWait(t, second, "first")
	awaitWait(t, cancelled, "first")
	cancelled.Signal(syscall.SIGINT)
	cancelled.Wait().Expect(protocol.StatusInterrupted)
	job.Model.Release("held")
	first.Wait().Expect(protocol.StatusFinished)
	second.Wait().Expect(protocol.StatusFinished)

	want["log"] = "spec\nfirst\nsecond\n"
	if diff := cmp.Diff(want, contents(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestTheNextRunClearsWhatAKilledOneLeftInALocalDirectory(t *testing.T) {
	t.Parallel()
	job := claude(t, held)
	killed := job.Start("--local-dir", job.Dir, "--context-file", job.WriteFile("spec.md", "spec"))
	killed.AwaitModel(fakemodel.Calls.Held)
	killed.Signal(syscall.SIGKILL)
	claude(t, done).Run("--local-dir", job.Dir).Expect(protocol.StatusFinished)
	if left := contents(t, job.Dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAReadOnlyDirectoryStaysAsItIs(t *testing.T) {
	forEach(t, backends, func(t *testing.T, backend string) {
		t.Parallel()
		job := claude(t, shell("cat notes; touch new; true"), done)
		job.WriteFile("work/notes", "the notes")
		spec := protocol.Spec{Workspace: protocol.Workspace{Local: &protocol.LocalDirectory{Path: job.Dir, ReadOnly: true}}}
		spec.Sandbox.Backend = protocol.Backend(backend)
		startPod(t, job, spec).Wait().Expect(protocol.StatusFinished)
		expectIn(t, toolOutput(job), "the notes")
		if left := contents(t, job.Dir); len(left) != 1 {
			t.Errorf("got %v", left)
		}
	})
}

func (m *team) gc(job *runnertest.Job, args ...string) (report protocol.GCReport) {
	m.t.Helper()
	output, err := job.Command(append([]string{"gc"}, args...)...).CombinedOutput()
	if err != nil || json.Unmarshal(output, &report) != nil {
		m.t.Fatalf("gc: %v: %s", err, output)
	}
	return report
}

func TestCollectionBesideStartingRunsSparesThemAndTheUsersDirectory(t *testing.T) {
	m := newTeam(t)
	local := gitserver.WriteFiles(t, t.TempDir(), map[string]string{"node_modules/own": "the user's"})
	var jobs []*runnertest.Job
	var runs []*runnertest.Process
	for _, flags := range [][]string{m.task("a", "--push", "a"), m.task("b", "--push", "b"), {"--workspace", m.workspace, "--local-dir", local}} {
		job := claude(t, shell("touch new"), held)
		jobs, runs = append(jobs, job), append(runs, job.Start(flags...))
	}
	spec := []string{"--spec", jobs[0].WriteFile("gc.json", marshal(t, protocol.GCSpec{Dir: m.workspace}))}
	await(t, "the runs to get under way", func() bool {
		if report := m.gc(jobs[0], spec...); report.Removed > 0 {
			t.Fatalf("a live root was removed: %+v", report)
		}
		return !slices.ContainsFunc(jobs, func(job *runnertest.Job) bool { return !job.Model.Calls().Held() })
	})
	for i, job := range jobs {
		job.Model.Release("held")
		runs[i].Wait().Expect(protocol.StatusFinished)
	}

	if report := m.gc(jobs[0], "--workspace", m.workspace); report.Kept != 3 {
		t.Errorf("within the retention: %+v", report)
	}
	if report := m.gc(jobs[0], "--workspace", m.workspace, "--retention", "0"); report.Removed != 3 {
		t.Errorf("after the retention: %+v", report)
	}
	if diff := cmp.Diff(map[string]string{"new": "", "node_modules/": "", "node_modules/own": "the user's"}, contents(t, local)); diff != "" {
		t.Error(diff)
	}
}

func TestARunsVariablesOpenNoOtherRunsFiles(t *testing.T) {
	m := newTeam(t)
	const login = `{"claudeAiOauth":{"accessToken":"the-other-runs","refreshToken":"the-other-runs-too"}}`
	job := claude(t, shell("echo '"+login+"' >.credentials.json"), done)
	job.Run(m.task("other")...).Expect(protocol.StatusFinished)
	theirs := m.root("other") + "/work"

	withLogin := claude(t, done)
	withLogin.Flags = []string{"--endpoint", withLogin.Endpoint}
	withLogin.Run(m.task("login", "--env", "CLAUDE_CONFIG_DIR="+theirs)...).Expect(protocol.StatusRejected, "lies in the workspace")

	job.StandIn("cat " + theirs + "/.credentials.json >&2")
	must(t, os.Rename(job.Root+"/bin/claude", theirs+"/claude"))
	result := job.Run(m.task("path", "--path", theirs)...)
	result.Expect(protocol.StatusFailed)
	expectNotIn(t, result.Stdout+result.Stderr, "the-other-runs")
}
