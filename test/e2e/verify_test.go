//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// onEachBackend runs a test under each back end.
func onEachBackend(t *testing.T, test func(*testing.T, *framework.Namespace, protocol.Backend)) {
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) { test(t, namespaceFor(t, backend), backend) })
	}
}

// onEachStorage runs a test under each back end, with and without a workspace.
func onEachStorage(t *testing.T, test func(*testing.T, *framework.Namespace, protocol.Backend)) {
	t.Run("emptyDir", func(t *testing.T) {
		t.Parallel()
		onEachBackend(t, test)
	})
	t.Run("workspace", func(t *testing.T) {
		t.Parallel()
		onEachBackend(t, func(t *testing.T, ns *framework.Namespace, backend protocol.Backend) {
			ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
			test(t, ns, backend)
		})
	})
}

func expectVerification(t *testing.T, run *framework.Run, want v1alpha1.Verification) {
	t.Helper()
	if diff := cmp.Diff(&want, run.Status.Verification); diff != "" {
		t.Errorf("verification (-want +got):\n%s", diff)
	}
}

// untilOpened returns a script that waits for a file in the work directory, and a function that makes the file.
func untilOpened(ns *framework.Namespace, run *framework.Run) (script v1alpha1.Script, open func()) {
	return "until rm gate 2>/dev/null; do sleep 0.2; done\n", func() {
		ns.Kubectl("exec", run.Status.PodName, "--container", v1alpha1.ContainerName, "--", "touch", "/work/gate")
	}
}

func TestVerifySendsAFailureBackAndPushesTheMendedWork(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, backend protocol.Backend) {
		repository := ns.Repository(readme)
		run := ns.NewRun(
			fakemodel.Shell("echo wrong >answer"), fakemodel.Say("Done."),
			fakemodel.Shell("echo $EXPECTED >answer"), fakemodel.Hold("mended", fakemodel.Say("Mended.")))
		wait, open := untilOpened(ns, run)
		run.Spec.Repositories = repository.PushingTo("fix")
		run.Spec.Setup = &v1alpha1.Setup{Run: wait + `echo EXPECTED=right >>"$AGENTRUN_ENV"; echo made >by-setup`, KeyFiles: []string{"README.md"}}
		run.Spec.Verify = &v1alpha1.Verify{
			Run:       `echo "the answer is $(cat answer)"; test -e by-setup; test "$(cat answer)" = "$EXPECTED"`,
			RetryWith: &v1alpha1.RetryWith{Model: "claude-stronger"},
		}
		run.Create()

		run.AwaitActivity("Setting up")
		if run.Status.Phase != v1alpha1.PhaseRunning {
			t.Errorf("during set-up the run is %s", run.Status.Phase)
		}
		open()
		run.AwaitActivity("Round 2: Bash: echo $EXPECTED")
		expectText(t, "the wide table", ns.Kubectl("get", "agentruns", "--output=wide"), "Round 2: Bash")
		run.Model.Release("mended")

		expectPushed(t, repository, run, "fix", "answer")
		run.ExpectSandbox(backend)
		run.ExpectUsage()
		expectVerification(t, run, v1alpha1.Verification{Passed: true, Rounds: 2, ExitCode: new(int32(0)), Output: "the answer is right"})
		last := run.Model.Calls().Last()
		expectText(t, "the last call", fmt.Sprint(last.Model, last.User), "claude-stronger", "the answer is wrong")
		ns.Plugin("logs", run.Name).Expect(0, "[setup] done", "[verify] | the answer is wrong", "[round 2] Round 2 of 3 with claude-stronger", "[verification] passed in round 2")
	})
}

func TestVerifyThatNeverPassesPushesNothingAndKeepsTheWork(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, _ protocol.Backend) {
		repository := ns.Repository(beforeEdits)
		run := ns.NewRun(fakemodel.Shell(someEdits), fakemodel.Say("Done."), fakemodel.Say("Still done."))
		pluginRun(ns, run, "--repo", repository.Source.URL, "--git-secret", "git", "--push", "fix", "--max-rounds", "2",
			"--verify", "echo not good; exit 7", "Edit.").Expect(1, "[verify] | not good", "not passed after 2 rounds")

		run.Expect(v1alpha1.ReasonVerificationFailed, "kubectl agentrun diff "+run.Name)
		run.ExpectUsage()
		expectVerification(t, run, v1alpha1.Verification{Rounds: 2, ExitCode: new(int32(7)), Output: "not good"})
		if branch := repository.Git("branch", "--list", "fix"); branch != "" {
			t.Errorf("the branch %q was pushed", branch)
		}
		expectPatch(t, ns.Plugin("diff", run.Name), afterEdits)
	})
}

func TestSetupThatFailsCostsNoToken(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, _ protocol.Backend) {
		failing, hanging := ns.NewRun(fakemodel.Say("Done.")), ns.NewRun(fakemodel.Say("Done."))
		failing.Spec.Setup = &v1alpha1.Setup{Run: "echo no such package >&2; exit 3"}
		hanging.Spec.Setup = &v1alpha1.Setup{Always: "echo migrating; sleep infinity", Timeout: seconds(2)}
		failing.Create()
		hanging.Create()
		failing.Expect(v1alpha1.ReasonSetupFailed, "no such package")
		hanging.Expect(v1alpha1.ReasonSetupFailed, "setup.always", "migrating")
		for _, run := range []*framework.Run{failing, hanging} {
			if calls := len(run.Model.Calls()); calls > 0 || run.Tokens().Total() > 0 || *run.Status.ExitCode != protocol.ExitFailed {
				t.Errorf("%s made %d calls, and exited with %d", run.Name, calls, *run.Status.ExitCode)
			}
		}
	})
}

func TestVerifyIsNotFooledByWhatIsNotPushed(t *testing.T) {
	t.Parallel()
	const (
		places = `deps/lib "$HOME/.config-of-tests" /tmp/flag`
		show   = `grep -sH . ` + places + ` | sed 's|.*/||'`
	)
	onEachStorage(t, func(t *testing.T, ns *framework.Namespace, backend protocol.Backend) {
		repository := ns.Repository(map[string]string{".gitignore": "deps/\n", "lock": "1\n"})
		run := ns.NewRun(
			fakemodel.Shell(`echo edit >file; for file in `+places+`; do echo tampered >"$file"; done`), fakemodel.Say("Done."),
			fakemodel.Shell(show), fakemodel.Say("Still done."))
		run.Spec.Repositories, run.Spec.Limits = repository.PushingTo("fix"), &v1alpha1.Limits{MaxRounds: new(int32(2))}
		run.Spec.Setup = &v1alpha1.Setup{Run: `mkdir deps; echo installed | tee deps/lib >"$HOME/.config-of-tests"`, KeyFiles: []string{"lock"}}
		// The last command passes if any path at all leads to what the agent wrote.
		run.Spec.Verify = &v1alpha1.Verify{Run: "set +o pipefail; cat file; " + show + `
			find /work /home /tmp /var/lib/agentrun /workspace \( -name lib -o -name .config-of-tests -o -name flag \) -type f 2>/dev/null |
				xargs grep -sx tampered || exit 1`}
		run.Create()

		run.Expect(v1alpha1.ReasonVerificationFailed)
		run.ExpectSandbox(backend)
		expectVerification(t, run, v1alpha1.Verification{Rounds: 2, ExitCode: new(int32(1)), Output: "edit\nlib:installed\n.config-of-tests:installed"})
		expectText(t, "the agent's files in round 2", run.ToolResults(), "lib:tampered", ".config-of-tests:tampered", "flag:tampered")
	})
}

func TestSetupOfAVirtualEnvironmentIsCachedForTheNextRun(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, backend protocol.Backend) {
		repository := ns.Repository(map[string]string{".gitignore": ".venv/\n", "requirements.txt": "\n"})
		ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
		// pip's first line names the interpreter by the path at which it was installed.
		const usePip = `pip --version | grep -F "$PWD/.venv/"`
		steps := []fakemodel.Step{fakemodel.Shell(usePip + " && echo used >>file"), fakemodel.Say("Done.")}
		finish := func(run *framework.Run, cached bool) {
			t.Helper()
			run.Create()
			expectPushed(t, repository, run, run.Spec.Repositories[0].Push.Branch, "file")
			run.ExpectSandbox(backend)
			setups := slices.DeleteFunc(framework.Events[*protocol.StepEnd](run), func(end *protocol.StepEnd) bool { return end.Step != protocol.StepSetup })
			if len(setups) != 1 || setups[0].Cached != cached {
				t.Errorf("%s: want one set-up, and cached to be %t:\n%s", run.Name, cached, run.Log())
			}
		}

		var run *framework.Run
		for _, cached := range []bool{false, true} {
			run = ns.NewRun(steps...)
			run.Spec.Repositories = repository.PushingTo(run.Name)
			run.Spec.Setup = &v1alpha1.Setup{
				Run: `python3 -m venv .venv; echo "PATH=$PWD/.venv/bin:$PATH" >>"$AGENTRUN_ENV"`, KeyFiles: []string{"requirements.txt"},
			}
			run.Spec.Verify = &v1alpha1.Verify{Run: usePip}
			finish(run, cached)
		}

		// The second of these finds the files through a link.
		for range 2 {
			earlier := run
			run = continuing(ns, earlier, steps...)
			run.Spec.Repositories = earlier.Spec.Repositories
			finish(run, true)
		}
		if uses := strings.Count(repository.Git("show", run.Spec.Repositories[0].Push.Branch+":file"), "used"); uses != 3 {
			t.Errorf("%d runs of the chain could use pip, want 3", uses)
		}
	})
}

func TestVerifyLosesNoEditWhenItsContainerIsKilled(t *testing.T) {
	t.Parallel()
	onEachStorage(t, func(t *testing.T, ns *framework.Namespace, _ protocol.Backend) {
		repository := ns.Repository(beforeEdits)
		run := ns.NewRun(fakemodel.Shell(someEdits), fakemodel.Say("Done."))
		run.Spec.Repositories = repository.PushingTo("fix")
		run.Spec.Verify = &v1alpha1.Verify{Run: "echo spoilt >notes.txt; rm -r sub; sleep infinity"}
		run.Create()
		run.AwaitActivity("Verifying (round 1 of 3)")
		if err := ns.KillContainer(run.Pod()); err != nil {
			t.Fatal(err)
		}
		run.Expect(v1alpha1.ReasonDisrupted)
		expectPatch(t, ns.Plugin("diff", run.Name), afterEdits)
	})
}
