//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// pingServer is an MCP server whose one tool answers with a variable of its environment.
const pingServer = `require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "lab", version: "1"}},
    "tools/list": {tools: [{name: "ping", description: "Ping the lab.", inputSchema: {type: "object", properties: {}}}]},
    "tools/call": {content: [{type: "text", text: "pong " + process.env.WORD}]},
  }[method] ?? {}
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}))
})`

func TestContextFromConfigMapsReachesTheModelAndNoCommit(t *testing.T) {
	t.Parallel()
	for _, runtime := range framework.Runtimes {
		t.Run(string(runtime), func(t *testing.T) {
			ns := namespaceFor(t, protocol.BackendLandlock)
			repository := ns.Repository(map[string]string{"AGENTS.md": "The repository's rule."})
			ns.ConfigMap("team", map[string]string{"brief": "The team's brief.", "ticket": "The ticket's text."})
			ns.ConfigMap("review", map[string]string{"SKILL.md": "---\nname: review\ndescription: Review with care.\n---\nRead twice.\n"})
			ns.Secret("lab", map[string]string{"word": "a-secret-word\n"})
			key := func(name string) v1alpha1.FileSource {
				return v1alpha1.FileSource{ConfigMapKeyRef: &v1alpha1.KeyReference{Name: "team", Key: name}}
			}

			run := ns.NewRun(fakemodel.Tool("mcp__lab__ping", "{}"), fakemodel.Shell("cat .agent_context/docs/ticket.md; touch fix; git add -A"),
				fakemodel.Say("The lab said a-secret-word."))
			run.Use(runtime)
			run.Spec.Repositories = repository.PushingTo("fix")
			run.Spec.Context = &v1alpha1.Context{
				Brief: "The run's brief.", BriefFrom: new(key("brief")), RepoInstructions: new(true),
				Files:  []v1alpha1.ContextFile{{Path: "docs/ticket.md", FileSource: key("ticket")}},
				Skills: []v1alpha1.Skill{{Name: "review", ConfigMapRef: v1alpha1.LocalReference{Name: "review"}}},
				MCPServers: []v1alpha1.MCPServer{{Name: "lab", Command: "node", Args: []string{"-e", pingServer}, Env: []v1alpha1.NamedValue{
					{Name: "WORD", ValueFrom: &v1alpha1.FileSource{SecretKeyRef: &v1alpha1.KeyReference{Name: "lab", Key: "word"}}},
				}}},
			}
			run.Create()

			expectPushed(t, repository, run, "fix", "fix")
			expectText(t, "the last request", string(run.Model.Calls().Last().Body),
				"The run's brief.", "The team's brief.", "The repository's rule.", "Review with care.")
			expectText(t, "the tools' output", run.ToolResults(), "pong a-secret-word", "The ticket's text.")
			if strings.Contains(run.Status.Result+run.Log(), "a-secret-word") {
				t.Error("the Secret's value is in the result or the log")
			}
		})
	}
}
