package traces

import (
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
)

func TestEachRuntimeNamesItsProvider(t *testing.T) {
	for _, test := range []struct {
		settings v1alpha1.RunSettings
		want     string
	}{
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimeClaudeCode}, "anthropic"},
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimeGemini}, "gcp.gemini"},
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimePi, Model: "google/gemini-2.5-pro"}, "gcp.gemini"},
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimeCopilot, Model: "openai/gpt-5"}, "openai"},
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimeACP, ACP: &v1alpha1.ACP{Protocol: v1alpha1.ProtocolAnthropic}}, "anthropic"},
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimeACP, ACP: &v1alpha1.ACP{Protocol: v1alpha1.ProtocolOpenAIChat}}, "openai"},
		{v1alpha1.RunSettings{Runtime: v1alpha1.RuntimeACP}, "unknown"},
	} {
		run := &v1alpha1.AgentRun{Status: v1alpha1.AgentRunStatus{Runtime: test.settings.Runtime, Settings: &test.settings}}
		if got := providerOf(run); got != test.want {
			t.Errorf("%s %s has the provider %q, want %q", test.settings.Runtime, test.settings.Model, got, test.want)
		}
	}
}
