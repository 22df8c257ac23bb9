//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// countedTokens reads the operator's token counters for claude-code, through the chart's Service.
func countedTokens(t *testing.T, ns *framework.Namespace) protocol.Tokens {
	t.Helper()
	var page []byte
	ns.Await("the metrics", func() bool {
		var err error
		page, err = ns.Clientset.CoreV1().Services(framework.OperatorNamespace).
			ProxyGet("http", "agentrun-metrics", "metrics", "/metrics", nil).DoRaw(t.Context())
		return err == nil
	})
	count := func(tokenType string) int64 {
		_, rest, _ := strings.Cut(string(page), `agentrun_tokens_total{runtime="claude-code",type="`+tokenType+`"} `)
		line, _, _ := strings.Cut(rest, "\n")
		// A counter that is absent is zero.
		value, _ := strconv.ParseFloat(line, 64)
		return int64(value)
	}
	return protocol.Tokens{Input: count("input"), Output: count("output"), CacheRead: count("cache_read"), CacheWrite: count("cache_write")}
}

func TestTheMetricsTokensEqualTheStatuses(t *testing.T) {
	ns := framework.Alone(t).Namespace
	want := countedTokens(t, ns)
	finished, cancelled := ns.NewRun(fakemodel.Shell("true"), fakemodel.Say("Done.")), busyRun(ns)
	finished.Create()
	cancelled.Create()
	cancelled.AwaitActivity(endless)
	cancelled.Cancel()
	for run, reason := range map[*framework.Run]v1alpha1.Reason{finished: v1alpha1.ReasonFinished, cancelled: v1alpha1.ReasonCancelled} {
		run.Expect(reason)
		run.ExpectUsage()
		want = want.Add(run.Tokens())
	}

	ns.Await("the counters to grow", func() bool { return countedTokens(t, ns).Total() >= want.Total() })
	if got := countedTokens(t, ns); got != want {
		t.Errorf("the metrics count %+v, want %+v", got, want)
	}
}
