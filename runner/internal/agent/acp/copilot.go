package acp

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
)

// dollarVariable holds a dollar sign, since Copilot CLI expands variables in an MCP server's settings and has no escape.
const dollarVariable = "COPILOT_LITERAL_DOLLAR"

func copilot() preset {
	return preset{
		info: agent.Info{
			Name: "copilot", Summary: "Run Copilot CLI, with your own model key", Executable: "copilot", MinVersion: "1.0.102",
			Install: "npm install -g @github/copilot", RemovedVariables: []string{"COPILOT_*"},
			UserState: func(env agent.Environment) []string { return agent.UserDirs(env, "COPILOT_HOME", ".copilot") },
		},
		sessionsDir: "session-state", mainFile: func(id string) string { return id + "/events.jsonl" },
		provider: providerInModel, launch: launchCopilot,
		passesModel: true, passesEffort: true, passesServers: true, notices: copilotNotices,
	}
}

// Copilot CLI sends its own remarks and errors as the agent's text, each in one piece.
var copilotNotices = &notices{
	remark: regexp.MustCompile(`^Info: \S`), retry: regexp.MustCompile(`^Info: .*Retrying\.\.\.$`), failure: regexp.MustCompile(`^Error: \S`),
}

func launchCopilot(setup agent.Setup) agent.Launch {
	launch := agent.Launch{
		Argv: []string{"--acp", "--allow-all", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps", "--excluded-tools=skill"},
		Env: map[string]string{
			"COPILOT_HOME": setup.StateDir, "COPILOT_OFFLINE": "true",
			// It unpacks 235 MiB of itself here, which a workspace should not keep.
			"COPILOT_CACHE_HOME":        filepath.Join(setup.TempDir, "copilot"),
			"COPILOT_PROVIDER_BASE_URL": baseURL(setup), "COPILOT_PROVIDER_API_KEY": setup.Placeholder,
			"COPILOT_PROVIDER_TYPE": "openai",
		},
	}
	launch.AddOption("--model", setup.Access.Model)
	launch.AddOption("--reasoning-effort", setup.Spec.Effort)
	if api := setup.Access.Upstream.API; api == gateway.AnthropicMessages {
		launch.Env["COPILOT_PROVIDER_TYPE"] = "anthropic"
	} else if api == gateway.OpenAIResponses {
		launch.Env["COPILOT_PROVIDER_WIRE_API"] = "responses"
	}
	limits := setup.Spec.ModelLimits
	for name, tokens := range map[string]int64{"PROMPT": limits.ContextWindow - limits.MaxOutputTokens, "OUTPUT": limits.MaxOutputTokens} {
		if tokens > 0 {
			launch.Env["COPILOT_PROVIDER_MAX_"+name+"_TOKENS"] = strconv.FormatInt(tokens, 10)
		}
	}
	if setup.Spec.NoSubagents {
		launch.Argv = append(launch.Argv, "--excluded-tools=task")
	}
	// It does not start the stdio servers that the protocol names.
	launch.Env[dollarVariable] = "$"
	servers := map[string]agent.MCPServer{}
	for _, server := range setup.Context.MCPServers {
		servers[server.Name] = server.Rewrite(strings.NewReplacer("$", "${"+dollarVariable+"}").Replace)
	}
	launch.AddFile(filepath.Join(setup.StateDir, "mcp-config.json"), encode(object{"mcpServers": servers}))
	return launch
}
