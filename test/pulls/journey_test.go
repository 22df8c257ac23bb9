package pulls_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/forgetest"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestAnIssueBecomesAPullRequestThatIsRevisedAndMerged(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		issue := m.OpenIssue("It crashes", "Empty input crashes the parser.")
		m.Comment(issue, "Somebody pasted the token "+m.Token)
		m.CreateLabel("bug")
		flags := m.on(issue, "--reply", "--pull-request", "--pr-label", "bug", "--pr-reviewer", forgetest.Person, "--verify", "test -f fix.txt")
		job := claude(t, shell("echo one >fix.txt; "+readThreads), say("Handle empty input\n\nIt now returns early."))
		result := finish(job, m.task("first", "", flags))
		pull := m.thePull(result)
		if pull.Title != "Handle empty input" || pull.Base != "main" || pull.Draft ||
			!slices.Equal(pull.Labels, []string{"bug"}) || !slices.Equal(pull.Reviewers, []string{forgetest.Person}) {
			t.Errorf("the pull request is %+v\n%s", pull, result)
		}
		expectIn(t, pull.Body, "It now returns early.", "| first | claude-", "| $0.", "| 1 | passed | "+string(result.End.Sandbox.Backend)+" |")
		expectIn(t, toolOutput(job), "> It crashes", "> Empty input crashes the parser.", "> Somebody pasted the token ***")
		expectIn(t, job.Model.Calls().Last().System, "threads/issue-1/", "other people's words")
		expectIn(t, m.replies(issue, 1)[0], "Handle empty input", result.End.Repositories[0].PullRequest.URL)
		m.expectFiles(pull.Head, "README.md", "fix.txt")
		expectNotIn(t, string(job.Model.Calls().Last().Body)+result.Stdout+result.Stderr, m.Token)

		m.Comment(issue, "It crashes on blanks too.")
		m.Comment(m.asThread(pull), "Please add a test.")
		m.Review(pull.Number, "Not yet.", "fix.txt", "Spell this out.")
		m.FailCheck(m.Commit(pull.Head, map[string]string{"theirs.txt": "by hand\n"}), "lint", "A line is too long.")
		m.FailCheck(m.Git("rev-parse", pull.Head), "unit", "A test fails.")
		m.EditPull(pull.Number, "Fix the parser", "Read this first.\n\n"+pull.Body+"\n\nAnd this last.")
		job.Script(shell("touch test.txt; cat theirs.txt; "+readThreads), say("Handle empty and blank input\n\nIt has a test."))
		result = finish(job, m.task("second", "first", flags))
		expectIn(t, toolOutput(job), "by hand", "> It crashes on blanks too.", "> Please add a test.", "> Not yet.",
			`commented on line 1 of "fix.txt"`, "> Spell this out.", `"alice" requested changes`, `The check "lint" failed`, "> A line is too long.", "> A test fails.")
		expectNotIn(t, toolOutput(job), forgetest.Unshown, `"passing"`)
		expectIn(t, strings.Join(job.Model.Calls().Last().User, "\n"), "Read them again")
		revised := m.thePull(result)
		if revised.Title != "Fix the parser" || strings.Count(revised.Body, "Closes #1") != 1 {
			t.Errorf("the pull request is %+v", revised)
		}
		expectIn(t, revised.Body, "Read this first.", "It has a test.", "| second |", "And this last.")
		expectNotIn(t, revised.Body, "It now returns early.")
		m.expectFiles(pull.Head, "README.md", "fix.txt", "test.txt", "theirs.txt")
		expectIn(t, m.replies(issue, 2)[1], "It has a test.")

		if m.IsClosed(issue) {
			t.Error("the issue was closed before the merge")
		}
		if m.Merge(pull.Number); !m.IsClosed(issue) {
			t.Error("the merge did not close the issue")
		}
	})
}

func TestARetryAfterAKillLeavesOneOfEach(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		request string
		// arrives is set if the forge gets the request.
		arrives, workspace bool
		// branch, if set, is both checked out and pushed to.
		branch string
	}{
		"before the pull request":         {request: newPull},
		"before it, on a workspace":       {request: newPull, workspace: true},
		"before it, on a person's branch": {request: newPull, branch: "feature"},
		"before the labels":               {request: newPull, arrives: true},
		"after the reply":                 {request: newComment, arrives: true},
	} {
		t.Run(name, func(t *testing.T) {
			forEachForge(t, func(t *testing.T, m *team) {
				issue := m.OpenIssue("It crashes", "")
				issue.Reply = true
				m.CreateLabel("bug")
				repository := protocol.Repository{
					Ref: test.branch, Thread: &issue, Push: &protocol.Push{Branch: test.branch, PullRequest: &protocol.PullRequest{Labels: []string{"bug"}}},
				}
				var workspace protocol.Workspace
				if test.workspace {
					workspace.Dir = m.workspace
				}
				if test.branch != "" {
					m.Commit(test.branch, map[string]string{"README.md": "Begun.\n"})
				}
				reached := m.stallAt(test.request, test.arrives)
				m.startPod(claude(t, shell("touch fix.txt"), say("Fix it\n\nFirst attempt.")), workspace, repository).KillAt(reached)
				if pushed := m.Git("log", "--branches", "--format=%s", "--", "fix.txt"); pushed != "Fix it" || (len(m.Pulls()) > 0) != test.arrives {
					t.Fatalf("at the kill, the commits are %q and the pull requests %+v", pushed, m.Pulls())
				}

				workspace.Retry = true
				job := claude(t, shell("touch fix.txt"), say("Fix it\n\nSecond attempt."))
				result := m.startPod(job, workspace, repository).Wait()
				result.Expect(protocol.StatusFinished)
				m.expectOneOfEach(result)
				expectIn(t, m.replies(issue, 1)[0], "Second attempt.")
				report, _ := protocol.ParseReport(job.ReadFile("termination-log"))
				if len(report.Repositories) != 1 || report.Repositories[0].PullRequest == nil || *report.Repositories[0].PullRequest != *result.End.Repositories[0].PullRequest {
					t.Errorf("the termination message is %s", job.ReadFile("termination-log"))
				}
			})
		})
	}
}

func TestOnALaptopContinuingAKilledRunLeavesOneOfEach(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		issue := m.OpenIssue("It crashes", "")
		m.CreateLabel("bug")
		flags := m.on(issue, "--reply", "--pull-request", "--pr-label", "bug", "--verify", "test -f fix.txt")
		job, reached := claude(t, shell("touch fix.txt"), say("Fix it")), m.stallAt(newPull, false)
		job.Start(m.task("first", "", flags)...).KillAt(reached)
		if pushed := m.Git("log", "--branches", "--format=%s", "--", "fix.txt"); pushed != "Fix it" || len(m.Pulls()) > 0 {
			t.Fatalf("at the kill, the commits are %q and the pull requests %+v", pushed, m.Pulls())
		}
		job.Script(say("Fix it\n\nThe work was done already."))
		expectIn(t, m.expectOneOfEach(finish(job, m.task("second", "first", flags))).Body, "| passed |", "Closes #1")
		m.replies(issue, 1)
	})
}

func TestGiteaTakesSignedCommitsOnABranchThatRequiresThem(t *testing.T) {
	m := newTeam(t, protocol.ForgeGitea)
	must(t, gitea.Get(t).Call(forgetest.Person, "POST", "/repos/"+m.Path+"/branch_protections",
		map[string]any{"rule_name": "fix", "enable_push": true, "require_signed_commits": true}, nil))
	flags := m.repo("--push", "fix", "--pull-request", "--author", "Robot <"+forgetest.Bot+"@example.com>")
	job := claude(t, shell("touch a; git add a; git commit -qm 'Add a'; touch b"), say("Add a and b"))
	job.Run(flags...).Expect(protocol.StatusFailed, "unverified commit")

	must(t, os.WriteFile(filepath.Join(m.secret, "signingKey"), gitea.Get(t).SigningKey, 0o600))
	job.Script(shell("touch a; git add a; git commit -qm 'Add a'; touch b"), say("Add a and b"))
	m.thePull(finish(job, m.task("first", "", flags)))
	first := m.Git("rev-parse", "fix")

	job.Script(shell("touch c"), say("Add c"))
	m.thePull(finish(job, m.task("second", "first", flags)))
	if parent := m.Git("rev-parse", "fix^"); parent != first {
		t.Errorf("the continued run went on from %s, and not from %s", parent, first)
	}
	m.expectFiles("fix", "README.md", "a", "b", "c")
	var commits []struct {
		Commit struct{ Verification struct{ Verified bool } }
	}
	must(t, gitea.Get(t).Call(forgetest.Person, "GET", "/repos/"+m.Path+"/pulls/1/commits", nil, &commits))
	if verified := fmt.Sprint(commits); verified != "[{{{true}}} {{{true}}} {{{true}}}]" {
		t.Errorf("Gitea has verified %s, want three commits", verified)
	}
}

func TestEveryCLIIsToldOfItsThread(t *testing.T) {
	t.Parallel()
	for _, runtime := range runnertest.Runtimes[1:] {
		t.Run(runtime, func(t *testing.T) {
			m := newTeam(t, protocol.ForgeGitea)
			job := runnertest.New(t, runtime, shell("touch fix.txt; "+readThreads), say("Fix the crash"))
			if pull := m.thePull(finish(job, m.on(m.OpenIssue("It crashes", ""), "--pull-request"))); pull.Title != "Fix the crash" {
				t.Errorf("the pull request is %+v", pull)
			}
			expectIn(t, string(job.Model.Calls().Last().Body), "threads/issue-1/")
			expectIn(t, toolOutput(job), "> It crashes")
		})
	}
}
