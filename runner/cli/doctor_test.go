package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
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

func TestInterruptedDoctorPrintsWhatItHasDone(t *testing.T) {
	job := runnertest.New(t, "codex")
	job.StandIn("echo waiting >&2; sleep 600")
	cmd := job.Command("doctor", "claude-code", "codex", "--json", "--debug")
	read, write := pipe(t)
	var stdout bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, write
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	write.Close()
	for lines := bufio.NewScanner(read); lines.Scan(); {
		if lines.Text() == "waiting" {
			_ = cmd.Process.Signal(os.Interrupt)
		}
	}
	err := cmd.Wait()
	var results []doctor.Result
	if cmd.ProcessState.ExitCode() != 130 || json.Unmarshal(stdout.Bytes(), &results) != nil || len(results) != 4 {
		t.Errorf("got %v and %s, want exit code 130 and claude-code's checks", err, &stdout)
	}
}
