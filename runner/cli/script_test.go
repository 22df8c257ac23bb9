package cli_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

// TestScripts runs the real program, with a stand-in for Claude Code and an endpoint that nothing calls.
func TestScripts(t *testing.T) {
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Dir(runnertest.Binary(t)) + ":" + testdata + "/bin:/usr/bin:/bin"
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path)
			env.Setenv("HOME", t.TempDir())
			env.Setenv("TMPDIR", t.TempDir())
			env.Setenv("SAMPLES", testdata+"/samples")
			env.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-oauth-token")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := strconv.Atoi(args[0])
				ts.Check(err)
				exits(ts, code, args[1:])
			},
			"rejected": rejected,
		},
	})
}

// exits CODE COMMAND... runs a command that must end with that exit code.
func exits(ts *testscript.TestScript, want int, command []string) {
	got, err := 0, ts.Exec(command[0], command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// rejected PHRASE COMMAND... runs a command that must be refused, with the phrase in its only event and on
// standard error, and that must leave nothing behind.
func rejected(ts *testscript.TestScript, _ bool, args []string) {
	before := files(ts)
	exits(ts, protocol.ExitRejected, args[1:])
	event, err := protocol.Unmarshal([]byte(ts.ReadFile("stdout")))
	ts.Check(err)
	end, ok := event.(*protocol.End)
	if !ok || end.Status != protocol.StatusRejected || end.ExitCode != protocol.ExitRejected || !strings.Contains(string(end.Detail), args[0]) {
		ts.Fatalf("want a rejection that says %q", args[0])
	}
	if ts.ReadFile("stderr") != "agentrun: "+string(end.Detail)+"\n" {
		ts.Fatalf("standard error is not the detail")
	}
	if after := files(ts); !slices.Equal(before, after) {
		ts.Fatalf("files before: %q\nafter: %q", before, after)
	}
}

func files(ts *testscript.TestScript) []string {
	var paths []string
	for _, root := range []string{"WORK", "HOME", "TMPDIR"} {
		ts.Check(filepath.WalkDir(ts.Getenv(root), func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		}))
	}
	return paths
}

func TestManualNamesEveryOption(t *testing.T) {
	manual, err := os.ReadFile("../../docs/command-line.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"codex", "doctor"} {
		help, err := exec.Command(runnertest.Binary(t), command, "-h").Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(help)) {
			if strings.HasPrefix(line, "  --") && !strings.Contains(string(manual), "`"+strings.Fields(line)[0]) {
				t.Errorf("docs/command-line.md does not describe %s", strings.Fields(line)[0])
			}
		}
	}
}
