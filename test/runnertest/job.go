package runnertest

import (
	"crypto/rand"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// Runtimes are those whose real CLIs the toolbox holds.
var Runtimes = []string{"claude-code", "codex", "pi"}

// ACPRuntimes are the presets of the runtime acp, which the toolbox also holds. They are slow to start, so few tests use them.
var ACPRuntimes = []string{"gemini", "opencode", "copilot"}

// models has a model for each runtime that cannot do without one, or would then make a call to choose it.
var models = map[string]string{
	"pi": "deepseek/deepseek-flash", "gemini": "gemini-3.1-pro-preview", "opencode": "anthropic/claude-sonnet-5", "copilot": "anthropic/claude-sonnet-5",
}

// Job is the set-up for runs of one runtime. Change its fields before a run, as needed.
type Job struct {
	Runtime string
	// Prompt is sent on standard input.
	Prompt string
	// Flags come before those of each run: the endpoint and the key's file. Set it to nil for other credentials.
	Flags []string
	// ModelName is passed as --model, unless it is "".
	ModelName string
	// Env is the runner's whole environment.
	Env []string
	// Waits is how long a run is meant to wait in real time, which is not taken for a hang.
	Waits time.Duration

	// Root holds the rest. Dir is the runner's current directory, and so the work directory.
	Root, Dir, Home, TempDir string

	// Model is the script and the record of Key, on Server, which listens at Endpoint.
	Model         *fakemodel.Run
	Server        *fakemodel.Server
	Endpoint, Key string

	t testing.TB
}

// New returns a job whose model plays steps.
func New(t testing.TB, runtime string, steps ...fakemodel.Step) *Job {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	j := &Job{
		Runtime: runtime, Prompt: "Do the task.", ModelName: models[runtime],
		Root: root, Server: fakemodel.New(), Key: "dummy-" + rand.Text(), t: t,
	}
	j.Dir, j.Home, j.TempDir = j.Mkdir("work"), j.Mkdir("home"), j.Mkdir("tmp")
	server := httptest.NewServer(j.Server)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	j.Endpoint = server.URL
	j.Script(steps...)
	j.Flags = []string{"--endpoint", j.Endpoint, "--api-key-file", j.WriteFile("secrets/key", j.Key+"\n")}
	j.Env = []string{"PATH=" + j.Mkdir("bin") + ":" + toolbox.PATH(), "HOME=" + j.Home, "TMPDIR=" + j.TempDir, "LANG=C.UTF-8"}
	if _, timed := t.(*testing.B); !timed {
		j.Env = append(j.Env, toolbox.NoPublicRoots)
	}
	return j
}

// Script gives the model new steps and an empty record, for the job's next run.
func (j *Job) Script(steps ...fakemodel.Step) { j.Model = j.Server.Script(j.Key, steps...) }

// Mkdir makes a directory under Root and returns its path.
func (j *Job) Mkdir(name string) string {
	j.t.Helper()
	path := filepath.Join(j.Root, name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		j.t.Fatal(err)
	}
	return path
}

// WriteFile writes a file under Root, such as work/README.md, and returns its path.
func (j *Job) WriteFile(name, content string) string {
	j.t.Helper()
	path := filepath.Join(j.Mkdir(filepath.Dir(name)), filepath.Base(name))
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		j.t.Fatal(err)
	}
	return path
}

// ReadFile returns the content of a file under Root.
func (j *Job) ReadFile(name string) string {
	j.t.Helper()
	content, err := os.ReadFile(filepath.Join(j.Root, name))
	if err != nil {
		j.t.Fatal(err)
	}
	return string(content)
}

// StandIn puts a bash script in the place of the runtime's CLI, for faults that the real one cannot be made to show.
func (j *Job) StandIn(script string) {
	j.t.Helper()
	executable := strings.TrimSuffix(j.Runtime, "-code")
	// A child writes it: a file that this process had open for writing could be inherited by the fork of a
	// parallel test, and then be too busy to execute.
	install := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, filepath.Join(j.Root, "bin", executable))
	install.Stdin = strings.NewReader("#!/bin/bash\n" + script + "\n")
	if output, err := install.CombinedOutput(); err != nil {
		j.t.Fatalf("cannot write the stand-in: %v: %s", err, output)
	}
}

// Command returns agentrun with exactly these arguments, in the job's directory and environment.
func (j *Job) Command(args ...string) *exec.Cmd {
	j.t.Helper()
	cmd := exec.Command(Binary(j.t), args...)
	cmd.Dir, cmd.Env, cmd.Stdin = j.Dir, j.Env, strings.NewReader(j.Prompt)
	return cmd
}

// Start starts a run of the job, with more flags.
func (j *Job) Start(flags ...string) *Process {
	j.t.Helper()
	args := []string{j.Runtime}
	if j.ModelName != "" {
		args = append(args, "--model", j.ModelName)
	}
	return j.StartCommand(j.Command(slices.Concat(args, j.Flags, flags)...))
}

// Run runs the job to its end, with more flags.
func (j *Job) Run(flags ...string) *Result {
	j.t.Helper()
	return j.Start(flags...).Wait()
}

// HearingHangups keeps a command from inheriting an ignored SIGHUP, since the tests may be running under nohup.
func HearingHangups(cmd *exec.Cmd) *exec.Cmd {
	cmd.Path, cmd.Args = "/usr/bin/env", append([]string{"env", "--default-signal=HUP"}, cmd.Args...)
	return cmd
}
