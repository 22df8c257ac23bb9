//go:build e2e

package e2e

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// expectEnding checks that kubectl wait returns, and that the run ended for reason with one pod and all its usage.
func expectEnding(t *testing.T, ns *framework.Namespace, run *framework.Run, reason v1alpha1.Reason, phrases ...string) {
	t.Helper()
	ns.Kubectl("wait", "agentrun", run.Name, "--for", "condition=Finished", "--timeout", framework.Patience.String())
	run.Expect(reason, phrases...)
	run.ExpectUsage()
	if pods := run.PodCount(); pods != 1 {
		t.Errorf("the run had %d pods, want 1", pods)
	}
}

func TestInterruptions(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		interrupt func(*testing.T, *framework.Namespace, *framework.Run)
		reason    v1alpha1.Reason
	}{
		"cancel": {
			func(_ *testing.T, _ *framework.Namespace, run *framework.Run) { run.Cancel() },
			v1alpha1.ReasonCancelled,
		},
		"eviction": {
			func(t *testing.T, ns *framework.Namespace, run *framework.Run) {
				if err := ns.Client.SubResource("eviction").Create(t.Context(), run.Pod(), &policyv1.Eviction{}); err != nil {
					t.Fatal(err)
				}
			},
			v1alpha1.ReasonDisrupted,
		},
		"pod deletion": {
			func(_ *testing.T, ns *framework.Namespace, run *framework.Run) {
				ns.Kubectl("delete", "pod", run.Status.PodName)
			},
			v1alpha1.ReasonDisrupted,
		},
		"forced pod deletion": {
			func(_ *testing.T, ns *framework.Namespace, run *framework.Run) {
				ns.Kubectl("delete", "pod", run.Status.PodName, "--force", "--grace-period", "0")
			},
			v1alpha1.ReasonDisrupted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := framework.New(t)
			run := busyRun(ns)
			run.Create()
			run.AwaitActivity(endless)
			test.interrupt(t, ns, run)
			expectEnding(t, ns, run, test.reason)
			if turns := run.Status.Usage.Turns; turns != 3 {
				t.Errorf("turns = %d, want 3", turns)
			}
		})
	}
}

func TestTimeout(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Shell(endless))
	run.Spec.Limits = &v1alpha1.Limits{Timeout: seconds(25)}
	run.Create()
	expectEnding(t, ns, run, v1alpha1.ReasonTimedOut, "25s")
}

func TestIdleTimeout(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Shell("echo one"), fakemodel.Stall())
	run.Spec.Limits = &v1alpha1.Limits{IdleTimeout: seconds(20)}
	run.Create()
	expectEnding(t, ns, run, v1alpha1.ReasonTimedOut, "idle", "20s")
}

func TestOutOfMemory(t *testing.T) {
	ns := framework.New(t)
	// Among many small processes, the kernel's victim is the CLI.
	run := ns.NewRun(fakemodel.Shell("for i in $(seq 100); do { head -c 16M /dev/zero; " + endless + "; } | tail & done; wait"))
	run.Spec.Pod = &v1alpha1.PodSettings{Resources: &corev1.ResourceRequirements{
		Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("512Mi")},
	}}
	run.Create()
	expectEnding(t, ns, run, v1alpha1.ReasonOOMKilled, "memory")
}

func TestARevokedKeyIsNotRetried(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Shell("echo one"), fakemodel.Forever(fakemodel.Fail(http.StatusUnauthorized)))
	run.Create()
	expectEnding(t, ns, run, v1alpha1.ReasonAgentFailed, "401")
	if calls := len(run.Model.Calls()); calls != 2 {
		t.Errorf("the model got %d calls, want 2", calls)
	}
}

func TestABudgetEndsARunawayAgent(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Forever(fakemodel.Shell("echo again")))
	const limit = 3000
	run.Spec.Limits = &v1alpha1.Limits{MaxTokens: new(int64(limit))}
	run.Create()
	expectEnding(t, ns, run, v1alpha1.ReasonLimitExceeded, "token")
	calls := run.Model.Calls()
	if before := calls[:len(calls)-1].Tokens().Total(); before >= limit {
		t.Errorf("a call was made after %d tokens, with a limit of %d", before, limit)
	}
}

func TestADetachedProcessCannotKeepThePodAlive(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) {
			ns := namespaceFor(t, backend)
			run := ns.NewRun(
				fakemodel.Shell(`setsid sh -c 'trap "" TERM HUP; touch detached; `+endless+`' & until test -e detached; do sleep 0.1; done`),
				fakemodel.Say("Done."),
			)
			run.Create()
			expectEnding(t, ns, run, v1alpha1.ReasonFinished)
			ns.Await("the pod to end", func() bool { return run.Pod().Status.Phase == corev1.PodSucceeded })
		})
	}
}
