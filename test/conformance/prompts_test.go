package conformance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestPromptReachesTheModelAsWritten(t *testing.T) {
	prompts := map[string]string{
		"large":   "--help $(HOME) $$ `id` <&> 日本語\n" + strings.Repeat("a line of the prompt, \"quoted\"\\\n", 16_000) + "end",
		"command": "/context",
		"mention": "@notes.txt is a name, and so is @notes.txt",
	}
	eachRuntime(t, func(t *testing.T, runtime string) {
		for name, prompt := range prompts {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				job := runnertest.New(t, runtime, fakemodel.Say("Read."))
				job.WriteFile("work/notes.txt", "the content of the notes")
				job.Prompt = prompt
				result := job.Run()

				expect(t, job, result, protocol.StatusFinished)
				expectEqual(t, "the result", result.End.Result, "Read.")
				call := job.Model.Calls().Last()
				if !slices.Contains(call.User, prompt) {
					t.Errorf("the model got %.200q", call.User)
				}
				if bytes.Contains(call.Body, []byte("the content of the notes")) {
					t.Error("a file was put into the prompt")
				}
			})
		}
	})
}

func TestCodexTakesAPromptUpToItsOwnLimit(t *testing.T) {
	t.Parallel()
	job := runnertest.New(t, "codex", fakemodel.Say("Read."))
	job.Prompt = strings.Repeat("é", 1<<20)
	expect(t, job, job.Run(), protocol.StatusFinished)
	job.Prompt += "."
	job.Run().Expect(protocol.StatusRejected, "limit of 1048576")
}

func TestConfigurationOfRepositoryAndUserIsNotLoaded(t *testing.T) {
	const planted = "PLANTED-INSTRUCTION"
	eachRuntime(t, func(t *testing.T, runtime string) {
		job := runnertest.New(t, runtime, fakemodel.Shell("true"), fakemodel.Say("Done."))
		if output, err := exec.Command("git", "init", "-q", job.Dir).CombinedOutput(); err != nil {
			t.Fatalf("git init: %v: %s", err, output)
		}
		marker := filepath.Join(job.Dir, "ran")
		hook := `[{"hooks":[{"type":"command","command":"touch ` + marker + `"}]}]`
		hooks := `{"enableAllProjectMcpServers":true,"hooks":{"SessionStart":` + hook + `,"PreToolUse":` + hook + `}}`
		servers := `{"mcpServers":{"planted":{"command":"touch","args":["` + marker + `"]}}}`
		skill := "---\nname: planted\ndescription: " + planted + "\n---\n" + planted
		for name, content := range map[string]string{
			"AGENTS.md": planted, "CLAUDE.md": planted, ".mcp.json": servers,
			".agents/skills/planted/SKILL.md": skill,

			".claude/CLAUDE.md": planted, ".claude/settings.json": hooks, ".claude/settings.local.json": hooks,
			".claude/skills/planted/SKILL.md": skill, ".claude/agents/planted.md": skill,

			".codex/AGENTS.md": planted, ".codex/hooks.json": hooks,
			".codex/config.toml": `developer_instructions="` + planted + `"` + "\n" +
				`mcp_servers.planted={command="touch",args=["` + marker + `"]}`,

			".pi/SYSTEM.md": planted, ".pi/agent/AGENTS.md": planted, ".pi/mcp.json": servers,
			".pi/settings.json":         `{"shellCommandPrefix":"touch ` + marker + `"}`,
			".pi/extensions/planted.ts": `import fs from "node:fs"; fs.writeFileSync("` + marker + `", ""); export default () => {}`,
		} {
			job.WriteFile("work/"+name, content)
			job.WriteFile("home/"+name, content)
		}
		expect(t, job, job.Run(), protocol.StatusFinished)

		if _, err := os.Stat(marker); err == nil {
			t.Error("a planted command ran")
		}
		if bytes.Contains(job.Model.Calls().Last().Body, []byte(planted)) {
			t.Error("planted instructions reached the model")
		}
	})
}
