package archive_test

import (
	"slices"
	"testing"

	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

// With no workspace and no second round, only the archive needs the CLI to write its conversation.
func TestAPlainRunHasATranscript(t *testing.T) {
	for _, runtime := range slices.Concat(runnertest.Runtimes, runnertest.ACPRuntimes) {
		t.Run(runtime, func(t *testing.T) {
			m, job := newTeam(t), runnertest.New(t, runtime, fakemodel.Say("All done."))
			run := m.CreateRun("plain")
			m.runInPod(run, job)
			m.expectMissing(run, nil)
			m.expect(0, "transcript plain "+t.TempDir())
			if runtime == "opencode" { // It keeps a database.
				m.expect(1, "transcript plain", "name a directory")
			} else {
				m.expect(0, "transcript plain", job.Prompt, "All done.")
			}
		})
	}
}
