package plugin

import (
	"errors"
	"fmt"
	"testing"
)

func TestARetryThatIsRejectedLeavesTheEarlierAttemptsFiles(t *testing.T) {
	for attempt, hasFiles := range map[int]bool{1: false, 2: true} {
		run := parseRun(t, fmt.Sprintf(`status: {phase: Failed, reason: Rejected, attempt: %d, startTime: "2030-01-01T00:00:00Z", workspace: {name: w}}`, attempt))
		if err := export(t.Context(), nil, run, startNoPod, nil); errors.Is(err, errNeedsPod) != hasFiles {
			t.Errorf("attempt %d: %v", attempt, err)
		}
	}
}
