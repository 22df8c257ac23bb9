//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// awaitMessageInPod waits until the kubelet has passed a text on to a run's runner.
func awaitMessageInPod(ns *framework.Namespace, run *framework.Run, text string) {
	pod := run.Pod().Name
	ns.Await("the kubelet to pass on "+text, func() bool {
		list, _ := ns.TryKubectl("", "exec", pod, "--container", v1alpha1.ContainerName, "--", "cat", "/run/agentrun/messages")
		return strings.Contains(list, text)
	})
}

func TestTenMessagesReachTheModelAcrossARestartOfTheOperator(t *testing.T) {
	ns := framework.Alone(t)
	var runs []*framework.Run
	for _, runtime := range append(slices.Clone(framework.Runtimes), v1alpha1.RuntimeACP) {
		// codex returns to the model while a long command goes on, so the next reply is held until all have been sent.
		run := ns.NewRun(
			fakemodel.Shell("until test -e /work/gate; do sleep 0.1; done"), fakemodel.Hold("sent", fakemodel.Shell("true")), fakemodel.Say("Done."),
		)
		if run.Use(runtime); runtime == v1alpha1.RuntimeACP {
			useOwnAgent(t, ns.Namespace, run)
		}
		run.Create()
		runs = append(runs, run)
	}
	var want []string
	for i := range 10 {
		want = append(want, fmt.Sprint("steer-", i+1))
	}
	send := func(texts []string) {
		for _, run := range runs {
			for _, text := range texts {
				ns.Plugin("send", run.Name, text, "--detach").Expect(0, "sent to "+run.Name)
			}
		}
	}
	for _, run := range runs {
		run.AwaitActivity("until test")
	}

	send(want[:4])
	start := ns.StopOperator()
	send(want[4:7])
	start()
	send(want[7:9])
	for _, run := range runs {
		last := ns.Plugin("send", run.Name)
		last.Stdin = strings.NewReader(want[9] + "\n")
		last.Begin()
		awaitMessageInPod(ns.Namespace, run, want[9])
		ns.Kubectl("exec", run.Status.PodName, "--container", v1alpha1.ContainerName, "--", "touch", "/work/gate")
		run.Model.Release("sent")
		last.Expect(0, "message 10 delivered")

		run.Expect(v1alpha1.ReasonFinished)
		run.ExpectUsage()
		var logged []string
		for _, event := range framework.Events[*protocol.Message](run) {
			logged = append(logged, event.Text)
		}
		if got := run.Model.Calls().Find(`steer-\d+`); !slices.Equal(got, want) || !slices.Equal(logged, want) || run.Status.MessagesDelivered != 10 {
			t.Errorf("%s: the model got %q, the log has %q, and the status counts %d", run.Spec.Runtime, got, logged, run.Status.MessagesDelivered)
		}
	}
}

func TestAMessageSentAsTheRunEndsIsDeliveredOrReported(t *testing.T) {
	t.Parallel()
	for _, runtime := range framework.Runtimes {
		t.Run(string(runtime), func(t *testing.T) {
			ns := framework.New(t)
			run := ns.NewRun(fakemodel.Hold("answer", fakemodel.Say("Done.")))
			run.Use(runtime)
			run.Create()
			run.AwaitHeld()
			send := ns.Plugin("send", run.Name, "steer-1").Begin()
			run.Await("the message to be stored", func() bool { return len(run.Spec.Messages) == 1 })
			run.Model.Release("answer")

			run.Expect(v1alpha1.ReasonFinished)
			heard := len(run.Model.Calls().Find("steer-1"))
			if int(run.Status.MessagesDelivered) != heard {
				t.Fatalf("the status counts %d, and the model got %d", run.Status.MessagesDelivered, heard)
			}
			if heard == 1 {
				send.Expect(0, "message 1 delivered")
			} else {
				send.Expect(1, "message 1 was not delivered")
				expectText(t, "the message", run.Status.Message, "Message 1 was not delivered")
			}
			ns.Plugin("send", run.Name, "Too late.").Expect(1, "already ended")
		})
	}
}
