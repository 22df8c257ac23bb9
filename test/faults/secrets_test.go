package faults

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestCredentialsAreUnreadableByDefault(t *testing.T) {
	const canary = "canary-in-a-file"
	for backend, flags := range confinements {
		t.Run(backend, func(t *testing.T) {
			job := standIn(t, `grep -rl `+canary+` "$ROOT"/{home,secrets,sessions,tmp} >found 2>/dev/null; result done`)
			planted := []string{
				"home/.ssh/id", "home/.netrc", "home/.config/git/credentials",
				"home/.config/gh/hosts.yml", "home/.claude/.credentials.json", "home/.codex/auth.json",
				"home/.pi/agent/auth.json", "sessions/codex/other.jsonl", "secrets/denied",
			}
			for _, name := range planted {
				job.WriteFile(name, canary)
			}
			job.WriteFile("home/notes", canary)
			job.Flags = append(job.Flags, "--env", "ROOT="+job.Root, "--session-dir", filepath.Join(job.Root, "sessions"),
				"--env-file", job.WriteFile("secrets/env", "# "+canary))
			want := 1
			if backend == "none" {
				want += len(planted) + 1
			} else {
				job.Flags = append(job.Flags, "--deny-read", "../secrets/denied")
			}

			result := job.Run(flags...)
			result.Expect(protocol.StatusFinished)
			if found := job.ReadFile("work/found"); strings.Count(found, "\n") != want || !strings.Contains(found, "home/notes") {
				t.Errorf("the agent read:\n%swant %d files", found, want)
			}
			if result.Start.CredentialsHidden == (backend == "none") || result.Start.Network.Enforced == (backend == "none") {
				t.Errorf("start says %+v", result.Start)
			}
		})
	}
}

func TestARunCannotReadTheDirectoriesOfAnother(t *testing.T) {
	job := standIn(t, `if [ -n "$FIRST" ]; then echo private >"$TMPDIR/file"; say "$TMPDIR/file"; hang; fi; result "$(cat "$FILE")"`)
	first := job.Start("--env", "FIRST=1")
	file := first.Await("text").(*protocol.Text).Text
	for backend, flags := range confinements {
		second := job.Run(append([]string{"--env", "FILE=" + file}, flags...)...)
		if read := second.End.Result == "private"; read != (backend == "none") {
			t.Errorf("%s:\n%s", backend, second)
		}
	}
}

func TestSecretsAreMaskedInEveryOutput(t *testing.T) {
	const token = "ghp_given-to-the-agent"
	job := standIn(t, `echo "$GH_TOKEN" >&2; tool "echo $(printf %110s) $GH_TOKEN"; result "it is $GH_TOKEN"`)
	job.Prompt = "Use " + token
	result := job.Run("--env", "GH_TOKEN="+token, "--raw", filepath.Join(job.Root, "raw"), "--debug", "--", "--flag", token)
	result.Expect(protocol.StatusFinished)
	if all := result.Stdout + result.Stderr + job.ReadFile("raw"); strings.Contains(all, token[:4]) || result.End.Result != "it is ***" {
		t.Errorf("got\n%s", all)
	}
}

func TestARuleThatNothingEnforcesIsRefused(t *testing.T) {
	job := standIn(t, `result done`)
	for _, flags := range [][]string{{"--network", "none"}, {"--network", "custom", "--allow-host", "a.test"}, {"--deny-read", "/etc"}} {
		job.Run(append(flags, "--sandbox", "off")...).Expect(protocol.StatusRejected, "cannot be enforced")
	}
	job.Run("--sandbox", "off", "--network", "full").Expect(protocol.StatusFinished)

	// No bwrap is in the runner's own PATH, and the agent's does not count.
	job.Flags = append(job.Flags, "--sandbox-backend", "bubblewrap", "--path", "/usr/bin")
	job.Env = append(job.Env, "PATH="+job.Mkdir("bin"))
	job.Run().Expect(protocol.StatusRejected, "bwrap")
	job.Run("--sandbox", "relax", "--network", "none").Expect(protocol.StatusRejected, "cannot be enforced", "bwrap")
	relaxed := job.Run("--sandbox", "relax")
	relaxed.Expect(protocol.StatusFinished)
	if relaxed.Start.Sandbox != protocol.BackendNone || len(relaxed.Start.Notes) == 0 {
		t.Errorf("start says %+v", relaxed.Start)
	}
	wantEmpty(t, job.TempDir)
}

func TestAKeyOnTheCommandLineIsNotInTheProcessList(t *testing.T) {
	job := standIn(t, `tr '\0' ' ' <"/proc/$(awk '/^PPid/ {print $2}' /proc/$PPID/status)/cmdline" >seen; result done`)
	job.Flags = []string{"--sandbox-backend", "landlock", "--env", "ANTHROPIC_API_KEY=" + job.Key, "--env=ANTHROPIC_BASE_URL=" + job.Endpoint}
	job.Run().Expect(protocol.StatusFinished)
	if seen := job.ReadFile("work/seen"); !strings.Contains(seen, "--env ANTHROPIC_API_KEY=") || strings.Contains(seen, job.Key) || strings.Contains(seen, job.Endpoint) {
		t.Errorf("the agent saw %q", seen)
	}
}

func TestACountOfTokensIsNoSecret(t *testing.T) {
	job := standIn(t, `result 128000`)
	result := job.Run("--env", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=128000", "--output-schema", job.WriteFile("schema", `{"type":"integer"}`))
	result.Expect(protocol.StatusFinished)
	if string(result.End.Output) != "128000" {
		t.Errorf("got\n%s", result)
	}
}
