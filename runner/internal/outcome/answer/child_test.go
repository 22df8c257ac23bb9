package answer

import (
	"strings"
	"testing"
)

// This goes around the time limit, which on a busy machine would come first.
func TestACheckHasAMemoryLimit(t *testing.T) {
	// The matcher keeps a place to go back to for each repeat.
	greedy := request{Schema: []byte(`{"not":{"pattern":"^(?:(a?)(b?)){100000000}c"}}`), Answer: []byte(`"abc"`)}
	if err := validateInChild(t.Context(), greedy); err == nil || !strings.Contains(err.Error(), "more than 256 MiB") {
		t.Errorf("got %v, want the limit", err)
	}
}
