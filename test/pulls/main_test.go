// Package pulls_test takes runs from an issue to a pull request, and on through its review, with the real agentrun, CLIs,
// sandbox and git. Each test runs on the real Gitea, and on the stand-ins for the other forges.
package pulls_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/forgetest"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// Patterns for a request to any of the forges.
const (
	anyRequest = `^\w+ /api/`
	newPull    = `^POST .*/(pulls|merge_requests)$`
	newComment = `^POST .*/(comments|notes)$`
)

// readThreads prints the files of the agent's threads.
const readThreads = "tail -n +1 $(find .agent_context/threads -type f | sort)"

var (
	gitea forgetest.SharedGitea
	shell = fakemodel.Shell
	say   = fakemodel.Say
)

func TestMain(m *testing.M) {
	defer gitea.Close()
	runnertest.Main(m)
}

// team is a repository on a forge, and a workspace that is not made yet.
type team struct {
	*forgetest.Repository
	t                 *testing.T
	secret, workspace string
}

func newTeam(t *testing.T, forge protocol.Forge) *team {
	t.Helper()
	t.Parallel()
	files := map[string]string{"README.md": "Hello.\n"}
	m := &team{t: t, workspace: filepath.Join(t.TempDir(), "workspace")}
	switch forge {
	case protocol.ForgeGitHub:
		m.Repository = forgetest.StartGitHub(t, files)
	case protocol.ForgeGitLab:
		m.Repository = forgetest.StartGitLab(t, files)
	case protocol.ForgeGitea:
		m.Repository = gitea.Get(t).Repository(t, files)
	}
	m.secret = m.Credentials()
	return m
}

func forEachForge(t *testing.T, test func(t *testing.T, m *team)) {
	t.Helper()
	t.Parallel()
	for _, forge := range []protocol.Forge{protocol.ForgeGitea, protocol.ForgeGitHub, protocol.ForgeGitLab} {
		t.Run(string(forge), func(t *testing.T) { test(t, newTeam(t, forge)) })
	}
}

// repo returns the flags for a run with no workspace.
func (m *team) repo(more ...string) []string {
	return slices.Concat([]string{"--repo", m.URL, "--forge", string(m.Forge), "--git-credentials", m.secret}, more)
}

// on returns the flags for a run on a thread.
func (m *team) on(thread protocol.Thread, more ...string) []string {
	flags := m.repo("--thread", fmt.Sprint(thread.Number))
	if thread.Kind != "" {
		flags = append(flags, "--thread-kind", string(thread.Kind))
	}
	return append(flags, more...)
}

// task returns flags with those for a run in the workspace, which continues earlier unless that is "".
func (m *team) task(id, earlier string, flags []string) []string {
	if earlier != "" {
		flags = append(slices.Clone(flags), "--continue", earlier)
	}
	return slices.Concat(flags, []string{"--workspace", m.workspace, "--task-id", id})
}

// startPod starts a job as a pod would, on one repository.
func (m *team) startPod(job *runnertest.Job, workspace protocol.Workspace, repository protocol.Repository) *runnertest.Process {
	m.t.Helper()
	repository.Forge, repository.Credentials.Path = m.Forge, m.secret
	if repository.URL == "" {
		repository.URL = m.URL
	}
	workspace.Name, workspace.TaskID, workspace.Repositories = "fix", "uid-1", []protocol.Repository{repository}
	spec := protocol.Spec{Runtime: job.Runtime, Model: job.ModelName, Workspace: workspace}
	spec.Prompt.Text, spec.Environment.Dir = job.Prompt, job.Dir
	spec.Credentials.Endpoint, spec.Credentials.APIKey.Path = job.Endpoint, filepath.Join(job.Root, "secrets/key")
	spec.Pod = &protocol.Pod{TerminationLog: job.WriteFile("termination-log", ""), Scratch: job.TempDir, Writable: []string{job.Home}}
	text, err := json.Marshal(spec)
	must(m.t, err)
	return job.StartCommand(job.Command("run", "--spec", job.WriteFile("spec.json", string(text))))
}

// thePull returns the repository's only pull request, and checks that a run has reported it.
func (m *team) thePull(result *runnertest.Result) forgetest.Pull {
	m.t.Helper()
	pulls := m.Pulls()
	if len(pulls) != 1 {
		m.t.Fatalf("the pull requests are %+v, want one\n%s", pulls, result)
	}
	return m.reportedPull(result)
}

// reportedPull returns the pull request that a run has reported.
func (m *team) reportedPull(result *runnertest.Result) forgetest.Pull {
	m.t.Helper()
	if len(result.End.Repositories) > 0 && result.End.Repositories[0].PullRequest != nil {
		reported := result.End.Repositories[0].PullRequest
		for _, pull := range m.Pulls() {
			// Gitea makes a URL from the host that it was asked at.
			if _, path, _ := strings.Cut(pull.URL, m.Path); pull.Number == reported.Number && strings.HasSuffix(reported.URL, m.Path+path) {
				return pull
			}
		}
	}
	m.t.Fatalf("the run reports none of %+v\n%s", m.Pulls(), result)
	return forgetest.Pull{}
}

// asThread returns a pull request as a thread.
func (m *team) asThread(pull forgetest.Pull) protocol.Thread {
	if m.Forge == protocol.ForgeGitLab {
		return protocol.Thread{Number: pull.Number, Kind: protocol.ThreadMergeRequest}
	}
	return protocol.Thread{Number: pull.Number}
}

// replies returns the bot's comments in a thread, and stops the test unless there are so many.
func (m *team) replies(thread protocol.Thread, want int) (bodies []string) {
	m.t.Helper()
	for _, comment := range m.Comments(thread) {
		if comment.Author == forgetest.Bot {
			bodies = append(bodies, comment.Body)
		}
	}
	if len(bodies) != want {
		m.t.Fatalf("the replies are %.1000q, want %d", bodies, want)
	}
	return bodies
}

// expectFiles checks the names of the files on a branch.
func (m *team) expectFiles(branch string, want ...string) {
	m.t.Helper()
	if got := strings.Fields(m.Git("ls-tree", "-r", "--name-only", "refs/heads/"+branch)); !slices.Equal(got, want) {
		m.t.Errorf("the branch %s has %q, want %q", branch, got, want)
	}
}

func claude(t *testing.T, steps ...fakemodel.Step) *runnertest.Job {
	t.Helper()
	return runnertest.New(t, "claude-code", steps...)
}

// finish runs a job, and stops the test unless it finishes.
func finish(job *runnertest.Job, flags []string) *runnertest.Result {
	result := job.Run(flags...)
	result.Expect(protocol.StatusFinished)
	return result
}

// toolOutput returns what the agent's last tool told the model.
func toolOutput(job *runnertest.Job) string {
	results := job.Model.Calls().Last().ToolResults
	return results[len(results)-1]
}

func notes(result *runnertest.Result) string { return strings.Join(result.End.Notes, "\n") }

func expectIn(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from\n%.3000s", phrase, text)
		}
	}
}

func expectNotIn(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if at := strings.Index(text, phrase); at >= 0 {
			t.Errorf("%q is in\n%.1000s", phrase, text[max(0, at-500):])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stallAt keeps the next request that matches a pattern from being answered, until the runner is gone. The channel is closed
// once it has come. If arrives is set, the forge acts on it.
func (m *team) stallAt(pattern string, arrives bool) <-chan struct{} {
	if pattern == newPull {
		m.Intercept(newPull, 1, forgetest.Pass) // The first only checks the right to open one.
	}
	reached := make(chan struct{})
	m.Intercept(pattern, 1, func(_ http.ResponseWriter, r *http.Request, forge http.Handler) {
		if arrives {
			forge.ServeHTTP(httptest.NewRecorder(), r)
		}
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that its client has gone.
		close(reached)
		<-r.Context().Done()
	})
	return reached
}

// expectOneOfEach checks that the work is one commit on one branch with one pull request, and returns that.
func (m *team) expectOneOfEach(result *runnertest.Result) forgetest.Pull {
	m.t.Helper()
	pull := m.thePull(result)
	commits := strings.Fields(m.Git("log", "--format=%h", "main.."+pull.Head, "--", "fix.txt"))
	branches := strings.Fields(m.Git("for-each-ref", "--format=%(refname)", "refs/heads"))
	if len(commits) != 1 || len(branches) != 2 || len(pull.Labels) != 1 {
		m.t.Errorf("the commits are %q, the branches are %q, and the pull request is %+v", commits, branches, pull)
	}
	return pull
}

// held makes the model wait at a step, until it is released by the name "held".
func held(step fakemodel.Step) fakemodel.Step { return fakemodel.Hold("held", step) }

// startHeld starts a job, and returns once its model is waiting.
func startHeld(job *runnertest.Job, flags []string) *runnertest.Process {
	run := job.Start(flags...)
	run.AwaitModel(fakemodel.Calls.Held)
	return run
}
