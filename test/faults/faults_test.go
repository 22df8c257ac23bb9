// Package faults tests how the runner supervises a CLI that misbehaves, and what it does as a pod's entrypoint.
// The CLIs here are stand-ins that print claude-code's lines.
package faults

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

// vocabulary is what a stand-in's script is written in.
const vocabulary = `
say() { echo '{"type":"assistant","message":{"id":"m'$((++n))'","model":"m","content":[{"type":"text","text":"'"$1"'"}]}}'; }
tool() { echo '{"type":"assistant","message":{"id":"m'$((++n))'","model":"m","content":[{"type":"tool_use","id":"t'$n'","name":"Bash","input":{"command":"'"$1"'"}}]}}'; }
result() { say "$1"; echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$1"'"}'; }
call() {
  curl -sS -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' \
    -d '{"model":"m","max_tokens":100,"messages":[{"role":"user","content":"hi"}]}'
}
hang() { sleep 600 & wait; }
`

func standIn(t *testing.T, script string) *runnertest.Job {
	t.Helper()
	t.Parallel()
	job := runnertest.New(t, "claude-code", fakemodel.Say("ok"))
	job.StandIn(vocabulary + script)
	return job
}

// mark returns a variable to give a job's agent, and a check that no process with it is left.
func mark(t *testing.T) (variable string, wantNoSurvivor func()) {
	variable = "MARK=" + rand.Text()
	return variable, func() {
		t.Helper()
		environs, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range environs {
			if environ, _ := os.ReadFile(path); strings.Contains(string(environ), variable) {
				t.Errorf("%s outlived the run", filepath.Dir(path))
			}
		}
	}
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%s holds %v (%v), want nothing", dir, left, err)
	}
}
