//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestARunWaitsOutItsProviderAndShowsIt(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.RetryAfter(http.StatusTooManyRequests, 20*time.Second), fakemodel.Say("Done."))
	run.Create()
	run.AwaitActivity("429")
	shown := run.Status.Activity

	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectUsage()
	if waits := framework.Events[*protocol.Waiting](run); len(waits) == 0 || waits[0].Detail != shown {
		t.Errorf("the activity was %q, and the log has the waits %+v", shown, waits)
	}
}

func TestProviderWaitBoundsTheWait(t *testing.T) {
	t.Parallel()
	for _, wait := range []string{"0", "5s"} {
		t.Run(wait, func(t *testing.T) {
			ns := framework.New(t)
			run := ns.NewRun(fakemodel.Outage(http.StatusServiceUnavailable, time.Hour))
			pluginRun(ns, run, "--provider-wait", wait, "Go.").Expect(1, "AgentFailed", "503")
			run.Expect(v1alpha1.ReasonAgentFailed, "503")
			if waits := framework.Events[*protocol.Waiting](run); (len(waits) == 0) != (wait == "0") {
				t.Errorf("the log has %d waits", len(waits))
			}
		})
	}
}

func TestARefusedKeySpentNothing(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Forever(fakemodel.Fail(http.StatusUnauthorized)))
	run.Create()
	run.Expect(v1alpha1.ReasonAgentFailed, "401")
	if table := ns.Plugin("usage").Expect(0, "TOTAL").Out(); strings.Contains(table, "+") {
		t.Errorf("the total is a lower bound:\n%s", table)
	}
}
