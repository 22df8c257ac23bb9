package cli_test

import (
	"encoding/json"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/doctor"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestDoctorPassesTheRealCLIsWithoutCallingTheModel(t *testing.T) {
	for _, name := range runnertest.Runtimes {
		t.Run(name, func(t *testing.T) {
			job := runnertest.New(t, name)
			args := append([]string{"doctor", name, "--json"}, job.Flags...)
			if job.ModelName != "" {
				args = append(args, "--model", job.ModelName)
			}
			printed, err := job.Command(args...).Output()
			var results []doctor.Result
			if err != nil || json.Unmarshal(printed, &results) != nil || len(results) != 4 {
				t.Fatalf("%v: %s", err, printed)
			}
			for _, result := range results {
				if result.Status != doctor.OK {
					t.Errorf("%+v", result)
				}
			}
			if calls := job.Model.Calls(); len(calls) > 0 {
				t.Errorf("%d model calls", len(calls))
			}
			expectCleanedUp(t, job)
		})
	}
}
