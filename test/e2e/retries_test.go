//go:build e2e

package e2e

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestAnEvictedRunIsRetriedAndPaysForBothAttempts(t *testing.T) {
	ns := framework.New(t)
	// A pod's name ends in its attempt.
	run := ns.NewRun(fakemodel.Shell(`case $(uname -n) in *-1) `+endless+`;; esac`), fakemodel.Say("Done."))
	run.Spec.Retries = new(int32(1))
	run.Create()
	run.AwaitActivity(endless)
	if err := ns.Client.SubResource("eviction").Create(t.Context(), run.Pod(), &policyv1.Eviction{}); err != nil {
		t.Fatal(err)
	}

	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectUsage()
	status := run.Status
	if status.Attempt != 2 || status.EarlierAttempts.Usage.TotalTokens == 0 || status.Usage.Turns != 3 || status.Usage.Partial {
		t.Errorf("attempt %d, with usage %+v after %+v", status.Attempt, status.Usage, status.EarlierAttempts)
	}
}
