package acp

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// geminiProjectDir is where Gemini CLI is told to keep what belongs to the work directory. By itself it would choose a name
// from that directory's, and so not find a conversation that began elsewhere.
const geminiProjectDir = ".gemini/tmp/project"

func gemini() preset {
	return preset{
		info: agent.Info{
			Name: "gemini", Summary: "Run Gemini CLI", Executable: "gemini", MinVersion: "0.72.0", Install: "npm install -g @google/gemini-cli",
			RemovedVariables: []string{"GEMINI_CLI_*", "GOOGLE_GENAI_*", "GEMINI_MODEL", "GEMINI_SANDBOX", "GEMINI_SYSTEM_MD"},
			UserState:        func(env agent.Environment) []string { return inUserDirs(env, "GEMINI_CLI_HOME", "", ".gemini") },
		},
		sessionsDir: geminiProjectDir + "/chats", mainFile: func(id string) string { return fmt.Sprintf("session-*-%.8s.jsonl", id) },
		provider: func(spec *protocol.Spec) (provider, error) {
			if spec.Effort != "" || spec.Verify.RetryEffort != "" {
				return provider{}, errors.New("gemini takes no effort: remove effort, --effort and --retry-effort")
			}
			return provider{ACP: protocol.ACP{Protocol: protocol.ProtocolGemini}, model: spec.Model}, refuseModelLimits(spec)
		},
		launch:      launchGemini,
		escape:      strings.NewReplacer("$", `\$`).Replace,
		passesModel: true, titleIsCommand: true,
	}
}

func launchGemini(setup agent.Setup) agent.Launch {
	launch := agent.Launch{
		// --skip-trust starts it without trusting the repository, whose settings, hooks and servers then stay out.
		Argv: []string{"--acp", "--yolo", "--skip-trust"},
		Env: map[string]string{
			"GEMINI_CLI_HOME": setup.StateDir, "GEMINI_CLI_NO_RELAUNCH": "true",
			"GOOGLE_GEMINI_BASE_URL": baseURL(setup), "GEMINI_API_KEY": setup.Placeholder,
			"GEMINI_API_HEADERS_TIMEOUT_MS": strconv.FormatInt(agent.CallTimeout.Milliseconds(), 10),
			// Google's library would otherwise ask whether this is one of Google's machines.
			"METADATA_SERVER_DETECTION": "none",
		},
	}
	launch.AddOption("--model", setup.Access.Model)
	excluded := []string{"ask_user"}
	if setup.Spec.Network.Mode != protocol.NetworkFull {
		excluded = append(excluded, "google_web_search", "web_fetch") // The provider does the fetching for both.
	}
	if setup.Spec.NoSubagents {
		excluded = append(excluded, "invoke_agent")
	}
	launch.AddFile(filepath.Join(setup.StateDir, ".gemini/settings.json"), encode(object{
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":  object{"usageStatisticsEnabled": false},
		"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "sessionRetention": object{"enabled": false}},
		"advanced": object{"ignoreLocalEnv": true},
		"skills":   object{"enabled": false},
		"tools":    object{"exclude": excluded, "shell": object{"inactivityTimeout": 0}},
	}))
	launch.AddFile(filepath.Join(setup.StateDir, ".gemini/projects.json"), encode(object{"projects": object{setup.WorkDir: filepath.Base(geminiProjectDir)}}))
	return launch
}

// inUserDirs returns the entry of a name in each of the [agent.UserDirs].
func inUserDirs(env agent.Environment, variable, underHome, name string) (paths []string) {
	for _, dir := range agent.UserDirs(env, variable, underHome) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
