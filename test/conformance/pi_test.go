package conformance

import (
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestPiSpeaksEachProvidersProtocol(t *testing.T) {
	paths := map[string]string{
		"openrouter/anthropic/claude-sonnet-5": "/v1/messages",
		"openrouter/openai/gpt-5.5:high":       "/v1/chat/completions",
		"xai/a-model-newer-than-pi":            "/v1/responses",
	}
	t.Parallel()
	for model, path := range paths {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			job := runnertest.New(t, "pi", fakemodel.Say("Done."))
			job.ModelName = model
			expect(t, job, job.Run(), protocol.StatusFinished)
			expectEqual(t, "the path", job.Model.Calls().Last().Path, path)
		})
	}
}

func TestPiMayNotSubstituteAModel(t *testing.T) {
	t.Parallel()
	job := runnertest.New(t, "pi", fakemodel.Say("Done."))
	job.ModelName = "deepseek/flash"
	job.Run().Expect(protocol.StatusFailed, "deepseek/deepseek-flash", "does not match")
}

// The run has no sandbox because the model is on loopback, which in a sandbox is the agent's own.
func TestPiCallsAnUnreadableProviderItself(t *testing.T) {
	t.Parallel()
	job := runnertest.New(t, "pi", fakemodel.Shell("true"), fakemodel.Say("Done."))
	job.ModelName = "fireworks/a-model-newer-than-pi"
	expect(t, job, job.Run("--sandbox", "off"), protocol.StatusFinished)
	job.Run("--max-tokens", "1000").Expect(protocol.StatusRejected, "cannot be enforced")
}
