//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/forgetest"
)

const readThreads = "cat .agent_context/threads/*/*; "

// issueRun returns a run that turns a new issue into a verified pull request.
func issueRun(ns *framework.Namespace, repository *forgetest.Repository, steps ...fakemodel.Step) (*framework.Run, protocol.Thread) {
	ns.Secret("git", repository.Secret())
	issue, run := repository.OpenIssue("It crashes", "Empty input crashes the parser."), ns.NewRun(steps...)
	run.Spec.Verify = &v1alpha1.Verify{Run: "test -e fix"}
	run.Spec.Repositories = []v1alpha1.Repository{{
		RepositorySource: v1alpha1.RepositorySource{URL: repository.URL, Forge: v1alpha1.ForgeGitea, SecretRef: &v1alpha1.LocalReference{Name: "git"}},
		Thread:           &v1alpha1.Thread{Number: issue.Number, Reply: true},
		Push:             &v1alpha1.Push{PullRequest: &v1alpha1.PullRequest{}},
	}}
	return run, issue
}

// expectOnePull checks that a run succeeded, and that its status names the repository's only pull request.
func expectOnePull(t *testing.T, repository *forgetest.Repository, run *framework.Run) forgetest.Pull {
	t.Helper()
	run.Expect(v1alpha1.ReasonFinished)
	pulls, status := repository.Pulls(), run.Status.Repositories[0]
	if len(pulls) != 1 || status.PullRequest == nil || status.PullRequest.Number != pulls[0].Number || status.Branch != pulls[0].Head {
		t.Fatalf("the status has %+v, and the pull requests are %+v", status, pulls)
	}
	return pulls[0]
}

func TestAnIssueBecomesAPullRequestThatIsRevised(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, backend protocol.Backend) {
		ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
		repository := ns.Gitea().Repository(t, readme)
		// The agent reports a find in words, which masking cannot hide.
		search := fmt.Sprintf(`{ env; git config --list; cat /proc/*/environ /proc/*/cmdline; grep -rh %s /run /tmp /workspace /var/lib/agentrun ~; } 2>/dev/null |
			grep -aoE '%[1]s[0-9a-f]{30}' | sed 's/.*/found the token/'; `, repository.Token[:10])
		first, issue := issueRun(ns, repository, fakemodel.Shell(readThreads+search+"touch fix"), fakemodel.Say("Handle empty input"))
		first.Create()
		pull := expectOnePull(t, repository, first)
		first.ExpectSandbox(backend)
		expectText(t, "what the agent read", first.ToolResults(), "> Empty input crashes the parser.")
		expectText(t, "the description", pull.Title+"\n"+pull.Body, "Handle empty input\n", "| passed | "+string(backend), "Closes #1")
		expectText(t, "the table", ns.Kubectl("get", "agentruns"), first.Status.Repositories[0].PullRequest.URL)
		if shown := fmt.Sprint(first.ToolResults(), first.Log(), first.Status); strings.Contains(first.ToolResults(), "found the token") || strings.Contains(shown, repository.Token) {
			t.Errorf("the token was within reach:\n%s", shown)
		}

		repository.Comment(protocol.Thread{Number: pull.Number}, "Please add a test.")
		theirs := repository.Commit(pull.Head, map[string]string{"theirs": "made by hand\n"})
		second := ns.NewRun(fakemodel.Shell(readThreads+"cat theirs; touch test"), fakemodel.Say("Handle empty input\n\nIt has a test now."))
		ns.Plugin("continue", first.Name, "--name", second.Name, "--api-key-secret", second.Name, "--endpoint", ns.Endpoint, "Address the review.").
			Expect(0, first.Status.Repositories[0].PullRequest.URL)
		expectText(t, "the description", expectOnePull(t, repository, second).Body, "It has a test now.")
		expectText(t, "what the agent read", second.ToolResults(), "> Please add a test.", "made by hand")
		expectText(t, "the branch", repository.Git("log", "--format=%H", "--name-only", pull.Head), theirs, "\nfix", "\ntest")
		if replies := repository.Comments(issue); len(replies) != 2 {
			t.Errorf("the issue has the comments %+v", replies)
		}
	})
}

func TestAKillBetweenThePushAndThePullRequestLeavesOneOfEach(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"emptyDir", "workspace"} {
		t.Run(storage, func(t *testing.T) {
			ns := framework.New(t)
			if storage == "workspace" {
				ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
			}
			repository := ns.Gitea().Repository(t, readme)
			run, issue := issueRun(ns, repository, fakemodel.Shell("touch fix"), fakemodel.Say("Fix it"))
			run.Spec.Retries = new(int32(1))
			branches := func() []string {
				return strings.Fields(repository.Git("for-each-ref", "--format=%(refname)", "refs/heads/agent"))
			}
			var stalled atomic.Bool
			repository.Intercept("^POST .*/pulls$", math.MaxInt, func(w http.ResponseWriter, r *http.Request, forge http.Handler) {
				if len(branches()) == 0 || stalled.Swap(true) {
					forge.ServeHTTP(w, r)
					return
				}
				_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
				<-r.Context().Done()
			})
			run.Create()
			run.Await("the request for a pull request", stalled.Load)
			if err := ns.KillContainer(run.Pod()); err != nil {
				t.Fatal(err)
			}

			pull := expectOnePull(t, repository, run)
			commits, replies := strings.Fields(repository.Git("rev-list", "main.."+pull.Head)), repository.Comments(issue)
			if run.Status.Attempt != 2 || len(branches()) != 1 || len(commits) != 1 || len(replies) != 1 {
				t.Errorf("attempt %d left the branches %q, the commits %q and the comments %+v", run.Status.Attempt, branches(), commits, replies)
			}
		})
	}
}
