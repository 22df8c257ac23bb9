package protocol_test

import (
	"math"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestUSDIsExact(t *testing.T) {
	for text, want := range map[string]string{
		"5": "5", "0": "0", "10": "10", "0.10": "0.1", ".5": "0.5", "100.": "100", "1e-7": "0.0000001",
		"0.30000000000000004": "0.3", "0.0000000000005": "0.000000000001",
	} {
		if got, err := protocol.ParseUSD(text); err != nil || got.String() != want {
			t.Errorf("ParseUSD(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "$5", "1,5", "1/2", "NaN", "0x10", "1e999", "10000000"} {
		if got, err := protocol.ParseUSD(text); err == nil {
			t.Errorf("ParseUSD(%q) = %s, want an error", text, got)
		}
	}
}

func TestSumsDoNotWrapRoundUnderABudget(t *testing.T) {
	huge := protocol.Spend{Tokens: protocol.Tokens{Input: math.MaxInt64, Output: 1}, Cost: new(protocol.USD(math.MaxInt64))}
	if sum := huge.Add(huge); sum.Total() != math.MaxInt64 || *sum.Cost != math.MaxInt64 {
		t.Errorf("got %d tokens and $%s", sum.Total(), sum.Cost)
	}
	if sum := huge.Add(protocol.Spend{}); sum.Cost != nil {
		t.Errorf("a known and an unknown cost add up to %s, want unknown", sum.Cost)
	}
}
