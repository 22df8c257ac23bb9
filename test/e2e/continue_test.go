//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// continuing returns a run that sets only a prompt, and a key of its own so that it has its own script.
func continuing(ns *framework.Namespace, earlier *framework.Run, steps ...fakemodel.Step) *framework.Run {
	run := ns.NewRun(steps...)
	run.Spec.Runtime, run.Spec.Prompt = "", "The task of "+run.Name+"."
	run.Spec.ContinueFrom = &v1alpha1.LocalReference{Name: earlier.Name}
	return run
}

func TestARunGoesOnFromOneThatEndedOrWasKilled(t *testing.T) {
	t.Parallel()
	for _, runtime := range framework.Runtimes {
		t.Run(string(runtime), func(t *testing.T) {
			ns := framework.New(t)
			repository := ns.Repository(readme)
			ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
			first := ns.NewRun(fakemodel.Shell("echo one >first"), fakemodel.Hold("answer", fakemodel.Say("The first answer.")))
			first.Use(runtime)
			first.Spec.Repositories = repository.PushingTo("fix")
			first.Create()
			second := continuing(ns, first, fakemodel.Shell("cp first second; echo $((6*7))-was-seen"), fakemodel.Stall())
			second.Create()
			second.Await("its wait", func() bool { return second.Status.Reason == v1alpha1.ReasonWaitingForRun })
			first.Model.Release("answer")
			expectPushed(t, repository, first, "fix", "first")

			second.AwaitHeld()
			ns.Kubectl("delete", "pod", second.Status.PodName, "--force", "--grace-period", "0")
			second.Expect(v1alpha1.ReasonDisrupted)

			third := continuing(ns, second, fakemodel.Shell("cp second third"), fakemodel.Say("Done."))
			third.Create()
			expectPushed(t, repository, third, "fix", "first", "second", "third")
			third.ExpectUsage()
			expectText(t, "the last request", string(third.Model.Calls().Last().Body),
				first.Spec.Prompt, "The first answer.", second.Spec.Prompt, "42-was-seen", third.Spec.Prompt)
			for _, run := range []*framework.Run{first, second, third} {
				if status := run.Status; !status.Resumable || status.SessionID != first.Status.SessionID || status.Runtime != runtime {
					t.Errorf("%s: resumable %t, session %q of %s", run.Name, status.Resumable, status.SessionID, status.Runtime)
				}
			}
		})
	}
}

func TestAnEvictedRunGoesOnWithItsConversation(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
	run := ns.NewRun(fakemodel.Shell("echo once >>first; echo $((6*7))-was-seen"), fakemodel.Shell(endless), fakemodel.Shell("cp first second"), fakemodel.Say("Done."))
	run.Spec.Repositories, run.Spec.Retries = repository.PushingTo("fix"), new(int32(1))
	run.Create()
	run.AwaitActivity(endless)
	if err := ns.Client.SubResource("eviction").Create(t.Context(), run.Pod(), &policyv1.Eviction{}); err != nil {
		t.Fatal(err)
	}

	// The model reads its place in the script from the conversation, so a fresh one would never get past endless.
	expectPushed(t, repository, run, "fix", "first", "second")
	run.ExpectUsage()
	expectText(t, "the last request", run.ToolResults(), "42-was-seen")
	if content := repository.Git("show", "fix:second"); content != "once" || run.Status.Attempt != 2 {
		t.Errorf("attempt %d pushed %q", run.Status.Attempt, content)
	}
}

func TestALoginOutlivesItsPodButALostTranscriptIsNoColdStart(t *testing.T) {
	ns := framework.New(t)
	shell := ns.ShellOn(ns.Workspace(v1alpha1.AgentWorkspaceSpec{}).ClaimName())
	const file = "$CLAUDE_CONFIG_DIR/.credentials.json"
	// The first command does to the login what a refresh would. Both runs have the one login, and so the one script.
	first := ns.NewRun(fakemodel.Shell("grep -o '[a-z]*-refresh' "+file+" | tr a-z A-Z; sed -i s/first-refresh/second-refresh/ "+file), fakemodel.Say("Done."))
	ns.Secret("login", map[string]string{"json": fmt.Sprintf(
		`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"first-refresh","expiresAt":9999999999999,"scopes":["user:inference"]}}`, first.Key)})
	first.Spec.Credentials = &v1alpha1.Credentials{LoginFile: &v1alpha1.KeyReference{Name: "login", Key: "json"}, Endpoint: ns.Endpoint}
	first.Create()
	first.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the first run's login", first.ToolResults(), "FIRST-REFRESH")
	if first.Status.Sandbox.CredentialsHidden {
		t.Error("the login is reported as hidden")
	}

	second := ns.NewRun()
	second.Spec.Credentials = first.Spec.Credentials
	second.Create()
	shell("rm -r runs/" + string(first.UID) + "/state/projects")
	lost := continuing(ns, first)
	lost.Create()
	second.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the second run's login", first.ToolResults(), "SECOND-REFRESH")
	lost.Expect(v1alpha1.ReasonRejected, "transcript", "is missing")
}
