package protocol_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestAReportKeepsTheFirstRepositoriesAndResumable(t *testing.T) {
	end := &protocol.End{Outcome: protocol.Failed(protocol.ReasonPushFailed, "rejected"), Resumable: true}
	id := strings.Repeat("a", 40)
	for i := range protocol.MaxRepositories {
		end.Repositories = append(end.Repositories, protocol.RepositoryResult{
			URL: fmt.Sprintf("https://git.test/org/app-%d.git", i), BaseCommit: id, Changed: true, Branch: "fix", Commit: id, Pushed: true,
		})
	}
	message, err := protocol.EncodeReport(end)
	if err != nil || len(message) > 1024 {
		t.Fatalf("got %d bytes, %v", len(message), err)
	}
	report, _ := protocol.ParseReport(string(message))
	if len(report.Repositories) < 4 || report.Repositories[0].Commit != id || !report.Resumable || report.Outcome != end.Outcome {
		t.Errorf("got %s", message)
	}
	if end.Repositories[0].BaseCommit != id {
		t.Error("encoding changed the event")
	}
}
