package settings_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/settings"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

const (
	theirAgent = `acp: {command: [theirs], protocol: OpenAIChat}`
	myAgent    = `acp: {command: [mine], protocol: OpenAIChat}`
	acpRun     = `runtime: acp, prompt: Hi., ` + theirAgent
	namedKey   = `, credentials: {apiKey: {name: a, key: b}}`
	secretEnv  = `, env: [{name: OPENAI_API_KEY, valueFrom: {secretKeyRef: {name: a, key: b}}}]`
)

func TestAnACPAgentIsDescribedInFull(t *testing.T) {
	expectChecks(t, `prompt: Hi., credentials: {endpoint: "https://a"}`, map[string]string{
		`runtime: acp, ` + myAgent:   "",
		`runtime: acp`:               "needs spec.acp",
		`runtime: codex, ` + myAgent: "only for the runtime acp",

		`runtime: acp, acp: {command: [./mine], protocol: Gemini}`:                              "relative path",
		`runtime: acp, acp: {command: [/hidden/keys/../../bin/sh], protocol: Gemini}`:           "not a plain path",
		`runtime: acp, acp: {command: [mine], protocol: Gemini, stateVariable: GEMINI_API_KEY}`: "two purposes",
	})
	expectChecks(t, acpRun+`, credentials: {endpoint: "https://a"}`, map[string]string{`runtime: codex`: ""})
}

func TestAnACPAgentKeepsTheKeyWithItsProvider(t *testing.T) {
	const anthropic = `acp: {command: [mine], protocol: Anthropic}`
	for _, lock := range []string{"", `, allowOverrides: [acp, model, prompt]`} {
		expectChecks(t, acpRun+namedKey+lock, map[string]string{myAgent: "", anthropic: "could send the key to another provider"})
		expectChecks(t, acpRun+`, credentials: {apiKey: {name: a, key: b}, endpoint: "https://a"}`+lock, map[string]string{anthropic: ""})
		expectChecks(t, acpRun+`, credentials: {endpoint: "https://a"}`+secretEnv+lock, map[string]string{
			myAgent:   "",
			anthropic: "may hold the model's key",
			`acp: {command: [mine], protocol: OpenAIChat, keyVariable: OTHER}`:     "may hold the model's key",
			`acp: {command: [mine], protocol: OpenAIChat, baseURLVariable: OTHER}`: "may hold the model's key",
		})
	}
}

func TestALockTreatsAnACPAgentAsACommandOfTheRuns(t *testing.T) {
	const (
		listed = `, allowOverrides: [acp, model]`
		routed = `, network: {routes: [{url: "https://npm/team", bearerToken: {name: npm, key: token}}]}`
	)
	for template, want := range map[string]string{
		listed:                      "",
		`, allowOverrides: [model]`: "spec.acp is not in the template's allowOverrides",
		`, allowOverrides: [acp]`:   "spec.acp replaces model",

		secretEnv + listed:                      "spec.acp could expose the template's Secret",
		`, sandbox: {mode: Preferred}` + listed: "spec.credentials.apiKey",
		routed + listed:                         "spec.acp could use the credential",

		secretEnv + routed + `, allowOverrides: [acp, model, prompt]`: "",
	} {
		expectChecks(t, acpRun+namedKey+template, map[string]string{myAgent: want})
	}
}

func TestALockKeepsARunsOwnFilesFromAnAgentThatLoadsThem(t *testing.T) {
	expectChecks(t, `runtime: codex, prompt: Hi., credentials: {apiKey: {name: a, key: b}, endpoint: "https://a"}`+secretEnv+
		`, allowOverrides: [runtime, repositories, localDirectory]`, map[string]string{
		`repositories: [{url: mine}]`: "",
		`runtime: gemini`:             "",

		`runtime: opencode, repositories: [{url: mine}]`:      "spec.repositories, from which opencode loads settings or code, could expose",
		`runtime: copilot, localDirectory: {claimName: mine}`: "spec.localDirectory, from which copilot",
	})
}

func TestAnACPAgentTakesNoVariableFromALockedVerify(t *testing.T) {
	expectChecks(t, `runtime: acp, prompt: Hi., acp: {command: [theirs], protocol: OpenAIChat, keyVariable: LLM_KEY}`+namedKey+
		`, env: [{name: STRICT, value: "1"}], verify: {run: make test}, allowOverrides: [acp, model]`, map[string]string{
		myAgent: "",
		`acp: {command: [mine], protocol: OpenAIChat, keyVariable: LLM_KEY, baseURLVariable: OPENAI_BASE_URL}`: "",

		`acp: {command: [mine], protocol: OpenAIChat, keyVariable: STRICT}`: "take the variable STRICT away",
		`acp: {command: [mine], protocol: OpenAIChat, baseURLVariable: CI}`: "take the variable CI away",
	})
}

func TestAnACPAgentWithNoProtocolIsRefusedUnderALock(t *testing.T) {
	expectChecks(t, `runtime: acp, prompt: Hi., credentials: {endpoint: "https://a"}`+secretEnv+`, allowOverrides: [acp, model, prompt]`,
		map[string]string{`acp: {command: [mine]}`: "needs the protocol"})
}

// A locked template guards its key by these two lists, so a new runtime must be in those that apply to it.
func TestEachTestedRuntimeIsInItsLists(t *testing.T) {
	for _, name := range slices.Concat(runnertest.Runtimes, runnertest.ACPRuntimes) {
		runtime, model := v1alpha1.Runtime(name), runnertest.New(t, name).ModelName
		if runtime.SpeaksACP() != slices.Contains(runnertest.ACPRuntimes, name) {
			t.Errorf("SpeaksACP is wrong about %s", name)
		}
		if slices.Contains(settings.MultiProviderRuntimes, runtime) != strings.Contains(model, "/") {
			t.Errorf("MultiProviderRuntimes is wrong about %s, whose model is %q", name, model)
		}
	}
}
