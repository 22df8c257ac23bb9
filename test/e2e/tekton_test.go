//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/pipelinetest"
)

// awkwardPrompt is what a shell, YAML, Argo, Tekton or the kubelet would like to change.
const awkwardPrompt = "Say \"hi\" & 'bye' <now>.\n  model: other # \\n $(HOME) $$ {{inputs.parameters.prompt}} 汉"

// customTask makes a locked template of a run's settings, and creates a CustomRun of it with more fields.
func customTask(t *testing.T, ns *framework.Namespace, run *framework.Run, fields string) *pipelinetest.Task {
	pipelinetest.Install(t, ns.Client, pipelinetest.CustomRunKind)
	shareAs(ns, run, v1alpha1.AgentRunTemplateSpec{AllowOverrides: []string{"prompt", "outputSchema", "localDirectory"}})
	task := pipelinetest.NewTask(t, ns.Client, ns, "task", pipelinetest.Ref("team")+", "+fields).Create()
	run.Name = task.AwaitRun(1)
	return task
}

func expectValues(t *testing.T, got, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if actual, given := got[name]; !given || actual != value {
			t.Errorf("%s = %q (given: %t), want %q", name, actual, given, value)
		}
	}
}

func servedTokens(run *framework.Run) string {
	return strconv.FormatInt(run.Model.Calls().Tokens().Total(), 10)
}

func TestACustomRunGivesTheAnswerAndThePush(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	const answer = `{"files":["fix"],"note":"two\nlines","safe":true}`
	run := ns.NewRun(fakemodel.Shell("echo fixed >fix"), fakemodel.Output(answer))
	run.Spec.Repositories = repository.PushingTo("fix")
	task := customTask(t, ns, run, fmt.Sprintf(`params: [{name: prompt, value: %q}, {name: outputSchema, value: '{"type":"object"}'}]`, awkwardPrompt))

	task.Expect("Succeeded")
	expectValues(t, task.Status.Values(), map[string]string{
		"output": answer, "output-files": `["fix"]`, "output-note": "two\nlines", "output-safe": "true",
		"branch": "fix", "commit": repository.Git("rev-parse", "fix"), "totalTokens": servedTokens(run), "agentRun": run.Name,
	})
	expectText(t, "what the model was asked", fmt.Sprint(run.Model.Calls().Last().User), awkwardPrompt)
}

func TestACustomRunWorksInItsWorkspace(t *testing.T) {
	ns := framework.New(t)
	ns.Claim("src")
	shell := ns.ShellOn("src")
	shell("mkdir app; echo cloned >app/log")
	run := ns.NewRun(fakemodel.Shell("echo edited >>log"), fakemodel.Say("Done."))
	task := customTask(t, ns, run, "workspaces: [{name: source, subPath: app, persistentVolumeClaim: {claimName: src}}]")
	task.Expect("Succeeded")
	expectValues(t, task.Status.Values(), map[string]string{"result": "Done.", "branch": ""})
	expectText(t, "the file", shell("cat app/log"), "cloned\nedited\n")
}

func TestACustomRunFailsOnceItsRetriesAreSpent(t *testing.T) {
	ns := framework.New(t)
	task := customTask(t, ns, ns.NewRun(fakemodel.Forever(fakemodel.Fail(http.StatusUnauthorized))), "retries: 1")
	task.Expect("AgentFailed", "401")
	if earlier := task.Status.RetriesStatus; len(earlier) != 1 || earlier[0].ExtraFields == task.Status.ExtraFields {
		t.Errorf("retriesStatus = %+v", earlier)
	}
}

func TestACustomRunIsStopped(t *testing.T) {
	t.Parallel()
	for reason, stop := range map[string]func(*framework.Namespace, *pipelinetest.Task){
		"CustomRunCancelled": func(_ *framework.Namespace, task *pipelinetest.Task) { task.Cancel() },
		// Set late, so that the agent is at work however slow the node is.
		"CustomRunTimedOut": func(ns *framework.Namespace, task *pipelinetest.Task) {
			ns.Kubectl("patch", "customrun", task.GetName(), "--type=merge", `--patch={"spec":{"timeout":"1s"}}`)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			ns := framework.New(t)
			run := ns.NewRun(fakemodel.Shell(endless))
			task := customTask(t, ns, run, "timeout: 1h")
			run.AwaitActivity(endless)
			stop(ns, task)
			task.Expect(reason)
			if run.Refresh(); !run.Finished() {
				t.Error("the CustomRun ended before its agent")
			}
			run.Expect(v1alpha1.ReasonCancelled)
			expectValues(t, task.Status.Values(), map[string]string{"totalTokens": servedTokens(run)})
		})
	}
}
