//go:build e2e

package e2e

import (
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestThreeFieldsMakeARun(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(
		fakemodel.Subagent(fakemodel.Write("note.txt", "from the subagent\n"), fakemodel.Say("Written.")),
		fakemodel.Shell("cat note.txt"),
		fakemodel.Say("All done."),
	)
	ns.Apply(run.Manifest())
	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectUsage()
	run.ExpectSandbox(protocol.BackendBubblewrap)

	expectText(t, "the tools' output", run.ToolResults(), "from the subagent")
	if status := run.Status; status.Result != "All done." || status.Usage.Turns != 3 || status.Usage.Partial || status.SessionID == "" {
		t.Errorf("status = %+v with usage %+v, want the answer, a session and three whole turns", status, status.Usage)
	}
	if subagents := framework.Events[*protocol.SubagentEnd](run); len(subagents) != 1 {
		t.Errorf("the log shows %d subagents, want 1", len(subagents))
	}
	expectText(t, "kubectl get", ns.Kubectl("get", "agentruns"),
		"claude-code", "Succeeded", "Finished", strconv.FormatInt(run.Status.Usage.TotalTokens, 10))
	if pod := run.Pod(); len(pod.Spec.Containers) != 1 || len(pod.Spec.InitContainers) != 0 {
		t.Errorf("the pod has %d containers and %d init containers, want one container", len(pod.Spec.Containers), len(pod.Spec.InitContainers))
	}
}

func TestEveryRuntimeUnderEveryBackend(t *testing.T) {
	t.Parallel()
	for _, runtime := range framework.Runtimes {
		for _, backend := range backends {
			t.Run(string(runtime)+"/"+string(backend), func(t *testing.T) {
				run := namespaceFor(t, backend).NewRun(
					fakemodel.Write("sum.txt", "6 * 7\n"),
					fakemodel.Shell(`echo "uid $(id -u) in $PWD makes $(( $(cat sum.txt) ))"`),
					fakemodel.Say("It is 42."),
				)
				run.Use(runtime)
				run.Create()
				run.Expect(v1alpha1.ReasonFinished)
				run.ExpectUsage()
				run.ExpectSandbox(backend)
				expectText(t, "the tools' output", run.ToolResults(), "uid 65532 in /work makes 42")
				expectText(t, "the result", run.Status.Result, "It is 42.")
			})
		}
	}
}

func TestProgressIsVisible(t *testing.T) {
	ns := framework.New(t)
	const command = "until test -e /work/go-on; do sleep 0.2; done"
	run := ns.NewRun(fakemodel.Shell("echo first"), fakemodel.Shell(command), fakemodel.Say("Done."))
	run.Create()
	run.AwaitActivity("Bash: " + command)
	run.Await("the usage so far", func() bool { return run.Tokens() == run.Model.Calls().Tokens() })
	if run.Status.Phase != v1alpha1.PhaseRunning || run.Status.StartTime == nil {
		t.Errorf("phase = %s and startTime = %v, want a running run", run.Status.Phase, run.Status.StartTime)
	}
	expectText(t, "kubectl get -o wide", ns.Kubectl("get", "agentruns", "--output", "wide"), "Running", command)
	tools := framework.Events[*protocol.ToolStart](run)
	if !slices.ContainsFunc(tools, func(tool *protocol.ToolStart) bool { return tool.Summary == command }) {
		t.Errorf("kubectl logs does not show the command that is running")
	}

	ns.Kubectl("exec", run.Status.PodName, "--", "touch", "/work/go-on")
	ns.Kubectl("wait", "agentrun", run.Name, "--for", "condition=Finished", "--timeout", framework.Patience.String())
	run.Expect(v1alpha1.ReasonFinished)
	if run.Status.Activity != "" {
		t.Errorf("activity = %q after the end", run.Status.Activity)
	}
	if events := framework.Events[protocol.Event](run); events[0].Meta().Type != "start" || events[len(events)-1].Meta().Type != "end" {
		t.Errorf("the log does not go from start to end")
	}
}

func TestApplyingTwiceRunsOnce(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Hold("answer", fakemodel.Say("Done.")))
	manifest := run.Manifest()
	ns.Apply(manifest)
	run.AwaitHeld()
	expectText(t, "the second apply", ns.Apply(manifest), "unchanged")
	run.Model.Release("answer")
	run.Expect(v1alpha1.ReasonFinished)
	if pods, calls := run.PodCount(), len(run.Model.Calls()); pods != 1 || calls != 1 {
		t.Errorf("%d pods made %d calls, want one of each", pods, calls)
	}
}

func TestANewRunIgnoresTheOldPodOfItsName(t *testing.T) {
	ns := framework.New(t)
	old := ns.NewRun(fakemodel.Shell("true"), fakemodel.Say("The old answer."))
	old.Create()
	old.Expect(v1alpha1.ReasonFinished)
	oldPod := old.Status.PodName
	const linger = `{"metadata":{"finalizers":["example.com/linger"]}}`
	ns.Kubectl("patch", "pod", oldPod, "--patch", linger)
	t.Cleanup(func() {
		ns.Kubectl("patch", "pod", oldPod, "--type", "merge", "--patch", `{"metadata":{"finalizers":null}}`)
	})
	ns.Kubectl("delete", "agentrun", old.Name)

	run := ns.NewRun(fakemodel.Say("The new answer."))
	run.Name = old.Name
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectUsage()
	expectText(t, "the result", run.Status.Result, "The new answer.")
	if !ns.Exists(oldPod, &corev1.Pod{}) {
		t.Error("the old pod did not linger")
	}
}

func TestTTLRemovesTheRunAndItsPod(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Say("Done."))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	ns.Kubectl("patch", "agentrun", run.Name, "--type", "merge", "--patch", `{"spec":{"ttlSecondsAfterFinished":1}}`)
	ns.Await("the run and its pod to go", func() bool { return !run.Refresh() && !ns.Exists(run.Status.PodName, &corev1.Pod{}) })
}

func TestDeletingARunStopsItsAgent(t *testing.T) {
	ns := framework.New(t)
	run := busyRun(ns)
	run.Create()
	run.AwaitActivity(endless)
	ns.Kubectl("delete", "agentrun", run.Name)
	ns.Await("the pod to go", func() bool { return !ns.Exists(run.Status.PodName, &corev1.Pod{}) })
}
