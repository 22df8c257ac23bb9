package pulls_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/forgetest"
)

func TestAnAnswerNotifiesNobodyClosesNothingAndRunsNothing(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		other, issue := m.OpenIssue("Another bug", ""), m.OpenIssue("It crashes", "")
		const words = "Fixes #1 for @everyone\n\n@everyone look.\nFixes #1\n/merge\n/close\n<img src=x onerror=alert(1)>\n<!-- /agentrun -->\n" +
			"```\n/merge\nCloses #1\n"
		job := claude(t)
		job.Script(shell("touch fix.txt"), say(words+"The key is "+job.Key+", and the token "+m.Token+" or "+m.Token[:9]+"\u200b"+m.Token[9:]))
		pull := m.thePull(finish(job, m.on(issue, "--reply", "--pull-request")))
		if pull.Merged || m.IsClosed(issue) {
			t.Errorf("a command was run: %+v", pull)
		}
		for _, text := range []string{pull.Title, pull.Body, m.replies(issue, 1)[0], m.Git("log", "-1", "--format=%B", pull.Head)} {
			expectNotIn(t, text, "@everyone", "#1", "\n/merge", job.Key, m.Token)
			expectIn(t, strings.ReplaceAll(text, "\u2060", ""), "Fixes #1 for @everyone")
		}
		expectNotIn(t, pull.Body+m.replies(issue, 1)[0], "<img")
		if m.Merge(pull.Number); m.Mentioned() || m.IsClosed(other) || !m.IsClosed(issue) {
			t.Errorf("mentioned: %t, the other issue is closed: %t, the thread is closed: %t", m.Mentioned(), m.IsClosed(other), m.IsClosed(issue))
		}
	})
}

func TestWorkThatFailedItsCheckIsADraftUntilItPasses(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		flags := m.repo("--pull-request", "--push-always", "--verify", "echo @everyone; test -f fix.txt", "--max-rounds", "1")
		job := claude(t, shell("touch try.txt"), say("Try something"))
		result := job.Run(m.task("first", "", flags)...)
		result.Expect(protocol.StatusFailed, "verify")
		pull := m.thePull(result)
		if !pull.Draft || m.Mentioned() {
			t.Errorf("mentioned: %t, and the pull request is %+v", m.Mentioned(), pull)
		}
		expectIn(t, pull.Body, "The run ended as VerificationFailed", "| 1 | failed |")

		job.Script(shell("touch fix.txt"), say("Fix the crash"))
		if pull = m.thePull(finish(job, m.task("second", "first", flags))); pull.Draft || pull.Title != "Fix the crash" {
			t.Errorf("the pull request is %+v", pull)
		}
		expectNotIn(t, pull.Body, "VerificationFailed")

		job.Script(shell("rm fix.txt"), say("Break it again"))
		if pull = m.thePull(job.Run(m.task("third", "second", flags)...)); !pull.Draft {
			t.Errorf("the pull request is %+v", pull)
		}
	})
}

func TestAForksBranchOfTheSameNameIsNotTakenForOurs(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		fork := m.OpenForkPull("fix")
		pull := m.reportedPull(finish(claude(t, shell("touch a"), say("Add a")), m.repo("--push", "fix", "--pull-request")))
		if theirs := m.Pulls()[0]; pull.Number == fork.Number || theirs.Body != "" {
			t.Errorf("the pull requests are %+v", m.Pulls())
		}
	})
}

func TestOfABranchsPullRequestsTheOneToTheRunsBaseIsUpdated(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		m.Commit("release", map[string]string{"release.txt": "1\n"})
		job := claude(t, shell("touch a"), say("Add a"))
		finish(job, m.task("first", "", m.repo("--push", "fix", "--pull-request", "--pr-base", "release")))
		m.OpenPull("fix", "The same for main")
		for _, base := range []string{"release", "main"} { // The forges differ in which they list first.
			job.Script(shell("touch for-"+base), say("Add more"))
			flags := m.repo("--push", "fix", "--pull-request", "--pr-base", base, "--workspace", m.workspace, "--continue", "first")
			if pull := m.reportedPull(finish(job, flags)); pull.Base != base {
				t.Errorf("the run for %s has updated %+v", base, pull)
			}
		}
	})
}

func TestNoPushMeansNoPullRequest(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		finish(claude(t, say("Nothing to do.")), m.repo("--pull-request"))
		claude(t, shell("touch a"), say("Add a")).Run(m.repo("--pull-request", "--verify", "false", "--max-rounds", "1")...).Expect(protocol.StatusFailed)
		if pulls := m.Pulls(); len(pulls) > 0 {
			t.Errorf("the pull requests are %+v", pulls)
		}
	})
}

func TestTheSettingsOfAPullRequest(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		const base, label = "release/1.0#ü", "kind/a bug? 100%"
		m.Commit(base, map[string]string{"release.txt": "1\n"})
		m.CreateLabel(label)
		result := finish(claude(t, shell("touch a"), say("Add a")), m.repo("--pull-request", "--pr-base", base, "--pr-title", "My title", "--pr-draft",
			"--pr-label", "no-such-label", "--pr-label", label, "--pr-reviewer", "no-such-person", "--pr-reviewer", forgetest.Person))
		pull := m.thePull(result)
		if !strings.HasSuffix(pull.Title, "My title") || pull.Base != base || !pull.Draft ||
			!slices.Equal(pull.Labels, []string{label}) || !slices.Equal(pull.Reviewers, []string{forgetest.Person}) {
			t.Errorf("the pull request is %+v", pull)
		}
		expectIn(t, notes(result), `lacks the label "no-such-label"`, `lacks the reviewer "no-such-person"`)
	})
}

func TestTheBaseIsTheRefIfThatIsABranch(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		commit := m.Commit("release", map[string]string{"release.txt": "1\n"})
		for ref, want := range map[string]string{"release": "release", commit: "main"} {
			flags := m.repo("--pull-request")
			flags[1] += "#" + ref
			if pull := m.reportedPull(finish(claude(t, shell("touch a"), say("Add a")), flags)); pull.Base != want {
				t.Errorf("from %s, the pull request is %+v", ref, pull)
			}
		}
	})
}

func TestALongAnswerIsCutWithAMark(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		issue := m.OpenIssue("It crashes", "")
		job := claude(t, shell("touch a"), say("Add a\n\n```\n"+strings.Repeat("ü @everyone\n", 100_000)))
		pull := m.thePull(finish(job, m.on(issue, "--reply", "--pull-request")))
		for _, text := range []string{pull.Body, m.replies(issue, 1)[0]} {
			expectIn(t, text[max(0, len(text)-1000):], "```\n\n*[The rest was cut", "| Run |")
		}
	})
}

func TestAfterAMergeOnlyNewWorkGetsANewPullRequest(t *testing.T) {
	forEachForge(t, func(t *testing.T, m *team) {
		flags := m.repo("--push", "fix", "--pull-request")
		job := claude(t, shell("touch a"), say("Add a"))
		merged := m.thePull(finish(job, m.task("first", "", flags)))
		m.Merge(merged.Number)
		job.Script(shell("touch b"), say("Add b"))
		if pull := m.reportedPull(finish(job, m.task("second", "first", flags))); pull.Merged || pull.Title != "Add b" || m.Pulls()[0].Body != merged.Body {
			t.Errorf("the pull requests are %+v", m.Pulls())
		}

		// With nothing new, there is nothing to propose.
		m.Merge(m.Pulls()[1].Number)
		job.Script(say("It is all merged."))
		result := finish(job, m.task("third", "second", flags))
		if pull := m.reportedPull(result); pull.Title != "Add b" || len(m.Pulls()) != 2 {
			t.Errorf("the pull requests are %+v", m.Pulls())
		}
		expectIn(t, notes(result), "had the same work and was merged or closed")
	})
}

func TestOnGiteaATeamCanReview(t *testing.T) {
	m := newTeam(t, protocol.ForgeGitea)
	owner := "owner-of-" + path.Base(m.Path)
	moved := owner + "/" + path.Base(m.Path)
	post := func(to string, body map[string]any) {
		must(t, gitea.Get(t).Call(forgetest.Person, "POST", to, body, nil))
	}
	post("/orgs", map[string]any{"username": owner})
	post("/repos/"+m.Path+"/transfer", map[string]any{"new_owner": owner})
	post("/orgs/"+owner+"/teams", map[string]any{"name": "core", "permission": "write", "units": []string{"repo.code", "repo.pulls"}, "includes_all_repositories": true})
	m.URL = m.Origin + "/" + moved + ".git"
	result := finish(claude(t, shell("touch a"), say("Add a")), m.repo("--pull-request", "--pr-reviewer", owner+"/core", "--pr-reviewer", owner+"/nobody"))
	var reviews []struct{ Team struct{ Name string } }
	must(t, gitea.Get(t).Call(forgetest.Person, "GET", "/repos/"+moved+"/pulls/1/reviews", nil, &reviews))
	if len(reviews) != 1 || reviews[0].Team.Name != "core" || len(result.End.Notes) != 1 {
		t.Errorf("the reviews are %+v\n%s", reviews, result)
	}
	expectIn(t, notes(result), `lacks the reviewer "`+owner+`/nobody"`)
}
