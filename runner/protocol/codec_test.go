package protocol_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

var noon = time.Date(2026, 1, 2, 13, 0, 0, 5e6, time.FixedZone("", 3600))

func marshal(t *testing.T, event protocol.Event) string {
	t.Helper()
	protocol.Stamp(event, noon)
	line, err := protocol.Marshal(event)
	if err != nil {
		t.Fatal(err)
	}
	return string(line)
}

func TestWireFormat(t *testing.T) {
	got := marshal(t, &protocol.Text{Text: "a <b>\n"})
	if want := `{"schema":1,"type":"text","time":"2026-01-02T12:00:00.005Z","parent":null,"text":"a <b>\n"}` + "\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestUnreportedNumbersAreNull(t *testing.T) {
	for want, end := range map[string]*protocol.End{
		`"turns":null,"usage":null`:       {},
		`"usage":{"input_tokens":null,`:   {Usage: &protocol.Totals{Partial: true}},
		`_tokens":0,"cost_usd":null},"re`: {Usage: &protocol.Totals{Spend: protocol.Spend{Tokens: protocol.Tokens{Input: 1}}}},
	} {
		if got := marshal(t, end); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestEventsSurviveTheWire(t *testing.T) {
	spend := protocol.Spend{Tokens: protocol.Tokens{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}, Cost: new(protocol.Dollar / 3)}
	totals := protocol.Totals{Spend: spend, ByModel: map[string]protocol.Spend{"m": spend}, Partial: true}
	for _, event := range []protocol.Event{
		&protocol.Start{Runtime: "pi", Argv: []string{"pi"}},
		&protocol.Tool{ToolCall: protocol.ToolCall{ID: "1", Parent: "s"}, Failed: true},
		&protocol.Usage{Spend: spend, Total: totals, Turns: 2},
		&protocol.Network{Host: "a.test", Port: 443, Reason: protocol.DenyNotAllowed},
		&protocol.End{Usage: &totals, Result: "done", Output: []byte(`{"a":1}`)},
		&protocol.End{Usage: &protocol.Totals{Partial: true}},
	} {
		got, err := protocol.Unmarshal([]byte(marshal(t, event)))
		if diff := cmp.Diff(event, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestUnmarshalRefusesOtherLines(t *testing.T) {
	for _, line := range []string{
		"", "unable to retrieve container logs", `{"type":"end"}`, `{"schema":2,"type":"end"}`,
		`{"schema":1,"type":"new"}`, `{"schema":1,"type":"end","turns":"x"}`, `{"schema":1,"type":"end"`,
	} {
		if event, err := protocol.Unmarshal([]byte(line)); err == nil {
			t.Errorf("%q was read as %+v", line, event)
		}
	}
}
