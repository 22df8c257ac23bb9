package protocol_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func finished(result string) *protocol.End {
	return &protocol.End{
		Outcome: protocol.Outcome{Status: protocol.StatusFinished, Reason: protocol.ReasonFinished},
		Turns:   new(int64(3)), Usage: &protocol.Totals{Spend: protocol.Spend{Tokens: protocol.Tokens{Input: 7, Output: 9}}},
		Result: protocol.Nullable(result),
	}
}

func encode(t *testing.T, end *protocol.End) string {
	t.Helper()
	message, err := protocol.EncodeReport(end)
	if err != nil {
		t.Fatal(err)
	}
	head, _, _ := strings.Cut(string(message), "\n")
	if len(message) > protocol.MaxReportBytes || len(head) >= 1024 || !utf8.Valid(message) {
		t.Fatalf("the message has %d bytes and its first line %d", len(message), len(head))
	}
	return string(message)
}

func parse(t *testing.T, message string) protocol.Report {
	t.Helper()
	report, ok := protocol.ParseReport(message)
	if !ok {
		t.Fatalf("no report in %q", message)
	}
	return report
}

func TestAShortReportIsWhole(t *testing.T) {
	end := finished("two\nlines")
	end.Output = json.RawMessage(`{"a":1}`)
	if diff := cmp.Diff(protocol.Report{End: *end}, parse(t, encode(t, end))); diff != "" {
		t.Error(diff)
	}
}

// Each sidecar shrinks the message's share of the pod's 12 KiB, and the kubelet cuts between bytes.
func TestAReportSurvivesEveryCutBySidecars(t *testing.T) {
	end := finished(strings.Repeat("答案", 50<<10/6))
	message := encode(t, end)
	for size := 1024; size <= len(message); size++ {
		report := parse(t, strings.ToValidUTF8(message[:size], "\uFFFD"))
		if report.Outcome != end.Outcome || !cmp.Equal(report.Usage, end.Usage) || !report.ResultTruncated ||
			report.Result == "" || !strings.HasPrefix(string(end.Result), string(report.Result)) {
			t.Fatalf("cut at %d: %+v", size, report)
		}
	}
}

func TestAnOutputIsWholeOrLost(t *testing.T) {
	for size, cut := range map[int]int{2000: 1500, 5000: protocol.MaxReportBytes} {
		end := finished("done")
		end.Output = json.RawMessage(`"` + strings.Repeat("x", size) + `"`)
		message := encode(t, end)
		if report := parse(t, message[:min(cut, len(message))]); !report.OutputLost || report.Output != nil {
			t.Errorf("an output of %d bytes cut at %d: got %d bytes, lost %t", size, cut, len(report.Output), report.OutputLost)
		}
	}
}

func TestTheFirstLineShedsAllButTheVerdictAndUsage(t *testing.T) {
	end := finished("")
	end.Outcome = protocol.Failed(protocol.ReasonAgentFailed, "cause"+strings.Repeat("\x01", 4000))
	end.Usage.ByModel = map[string]protocol.Spend{}
	for i := range protocol.MaxDeniedHosts {
		end.DeniedHosts = append(end.DeniedHosts, fmt.Sprintf("%0200d.test:443", i))
		end.Usage.ByModel[fmt.Sprint("model", i)] = end.Usage.Spend
	}
	report := parse(t, encode(t, end))
	if report.Reason != end.Reason || report.Usage.Spend != end.Usage.Spend || !strings.HasPrefix(string(report.Detail), "cause") {
		t.Errorf("got %+v", report)
	}
}

func TestRepositoriesThatDoNotFitAreCounted(t *testing.T) {
	end := finished("")
	for i := range protocol.MaxRepositories {
		end.Repositories = append(end.Repositories, protocol.RepositoryResult{
			URL: fmt.Sprint("https://git.test/team/service", i), Branch: "fix", Commit: strings.Repeat("a", 40), Changed: true, Pushed: true,
		})
		report := parse(t, encode(t, end))
		if kept := len(report.Repositories); kept == 0 || kept+report.RepositoriesLost != len(end.Repositories) {
			t.Errorf("of %d, %d are kept and %d counted as lost", len(end.Repositories), kept, report.RepositoriesLost)
		}
	}
}

func TestTheRemainsOfAnOlderMessageAreNoResult(t *testing.T) {
	if report := parse(t, encode(t, finished("new"))+`older"}`); report.Result != "new" || report.ResultTruncated {
		t.Errorf("got %q, truncated %t", report.Result, report.ResultTruncated)
	}
}

func TestOtherTextIsNoReport(t *testing.T) {
	for _, message := range []string{"", "The container could not be located", `{"schema":1,"status":"fini`, `{"status":"finished"}`} {
		if report, ok := protocol.ParseReport(message); ok {
			t.Errorf("%q was read as %+v", message, report)
		}
	}
}

func FuzzParseReport(f *testing.F) {
	f.Add(`{"schema":1,"status":"finished","result_bytes":2}` + "\nhi")
	f.Add(`{"schema":1,"output_bytes":99,"output_sha256":"00","result_bytes":-1}` + "\n{}")
	f.Fuzz(func(t *testing.T, message string) {
		report, _ := protocol.ParseReport(message)
		if !strings.Contains(message, string(report.Result)) || report.OutputLost && report.Output != nil {
			t.Errorf("%q was read as %+v", message, report)
		}
	})
}
