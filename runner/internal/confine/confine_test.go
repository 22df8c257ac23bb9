package confine_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentrun-dev/agentrun/internal/fspath"
	"github.com/agentrun-dev/agentrun/runner/internal/confine"
	"github.com/agentrun-dev/agentrun/runner/internal/host"
	"github.com/agentrun-dev/agentrun/runner/internal/scratch"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestWhatEachStepMayDo(t *testing.T) {
	run := confine.Paths{
		Host:    host.Host{Writable: []string{"/home/agent"}},
		WorkDir: "/ws/run/work", Temp: scratch.Under("/missing/runs/1"), TempParent: "/missing/runs",
		Writable: []string{"/ws/run/output"}, ReadOnly: []string{"/ws/run/bin"}, OffersRepositories: true,
		Hidden: []string{"/ws", "/secret"}, Installation: []string{"/secret/cli"},
	}
	hidden := []string{"/missing/runs", "/ws", "/secret"}
	for name, test := range map[string]struct {
		run  confine.Paths
		step confine.Step
		want confine.Access
	}{
		"the agent": {run, confine.Step{Kind: confine.Agent}, confine.Access{
			Dir:      "/ws/run/work",
			Writable: []string{"/ws/run/work", "/ws/run/output", "/missing/runs/1/tmp", "/missing/runs/1/state", "/home/agent"},
			ReadOnly: []string{"/secret/cli", "/ws/run/bin"}, Hidden: hidden,
			Reach: []confine.Service{confine.Gateway, confine.Proxy, confine.Repositories},
		}},
		"git in the work directory": {run, confine.Step{Kind: confine.Git, Dir: "/ws/run/work", TempDir: "/t"}, confine.Access{
			Offline: true, Dir: "/ws/run/work", Writable: []string{"/t", "/ws/run/work"},
			ReadOnly: []string{"/secret/cli", "/ws/run/output", "/missing/runs/1/tmp"}, Hidden: hidden,
		}},
		"git in one of several checkouts": {run, confine.Step{Kind: confine.Git, Dir: "/ws/run/work/a", TempDir: "/t"}, confine.Access{
			Offline: true, Dir: "/ws/run/work/a", Writable: []string{"/t", "/ws/run/work/a"},
			ReadOnly: []string{"/secret/cli", "/ws/run/work", "/ws/run/output", "/missing/runs/1/tmp"}, Hidden: hidden,
		}},
		"git beside a live agent": {run, confine.Step{Kind: confine.ReadingGit, Dir: "/ws/run/work/a", TempDir: "/t"}, confine.Access{
			Offline: true, Dir: "/ws/run/work/a", Writable: []string{"/t"},
			ReadOnly: []string{"/secret/cli", "/ws/run/work", "/ws/run/output", "/missing/runs/1/tmp"}, Hidden: hidden,
		}},
		"a dry run with no directory": {confine.Paths{TempParent: "/missing/runs"}, confine.Step{Kind: confine.Agent}, confine.Access{
			Dir: "/", Hidden: []string{"/missing/runs"}, Reach: []confine.Service{confine.Gateway, confine.Proxy},
		}},
	} {
		if diff := cmp.Diff(test.want, confine.Allow(test.run, test.step), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestWhatIsHidden(t *testing.T) {
	dir := fspath.Real(t.TempDir())
	work, key, link := filepath.Join(dir, "work"), filepath.Join(dir, "key"), filepath.Join(dir, "link")
	if err := errors.Join(os.Mkdir(work, 0o700), os.WriteFile(key, nil, 0o600), os.Symlink(key, link)); err != nil {
		t.Fatal(err)
	}
	always := confine.Hidden(&protocol.Spec{}, host.Host{}, work, confine.Secrets{})
	if !slices.Contains(always, "/run/secrets") {
		t.Errorf("every run hides %q, which lacks the service account's token", always)
	}
	file := protocol.File{Path: link}
	for name, test := range map[string]struct {
		spec    protocol.Spec
		host    host.Host
		secrets confine.Secrets
		want    []string
	}{
		"a key, behind its link": {spec: protocol.Spec{Credentials: protocol.Credentials{APIKey: file}}, want: []string{key}},
		"a token":                {spec: protocol.Spec{Credentials: protocol.Credentials{OAuthToken: file}}, want: []string{key}},
		"a login and its store": {
			spec: protocol.Spec{Credentials: protocol.Credentials{LoginFile: file}}, secrets: confine.Secrets{Login: "/missing/login"},
			want: []string{key, "/missing/login"},
		},
		"an env file":         {spec: protocol.Spec{Environment: protocol.Environment{Files: []string{key}}}, want: []string{key}},
		"a pod's own files":   {host: host.Of(&protocol.Pod{TerminationLog: key, Private: []string{"/missing"}}, nil), want: []string{key, "/missing"}},
		"a workspace":         {secrets: confine.Secrets{Workspace: []string{"/missing"}}, want: []string{"/missing"}},
		"a user's, each once": {secrets: confine.Secrets{User: []string{key, link}}, want: []string{key}},
		"denied paths":        {spec: protocol.Spec{Sandbox: protocol.Sandbox{DenyRead: []string{"a/", "/b"}}}, want: []string{work + "/a", "/b"}},
		"saved sessions":      {spec: protocol.Spec{Sessions: protocol.Sessions{Dir: dir + "/sessions"}}, want: []string{dir + "/sessions"}},

		"no sessions in the work directory": {spec: protocol.Spec{Sessions: protocol.Sessions{Dir: work + "/sessions"}}},
		"not the work directory":            {secrets: confine.Secrets{User: []string{work}}},
		"no device":                         {spec: protocol.Spec{Credentials: protocol.Credentials{APIKey: protocol.File{Path: os.DevNull}}}},
	} {
		got := slices.DeleteFunc(confine.Hidden(&test.spec, test.host, work, test.secrets), func(path string) bool { return slices.Contains(always, path) })
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnInstallationIsReadableInAnyHiddenDirectoryButAWorkspace(t *testing.T) {
	hidden := []string{"/missing/.claude", "/missing/ws"}
	for executable, want := range map[string][]string{
		"/missing/.claude/local/bin/claude": {"/missing/.claude/local"}, "/missing/ws/runs/claude": nil, "/missing/bin/claude": nil,
	} {
		if got := confine.Installation(executable, hidden, hidden[1:]); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", executable, got, want)
		}
	}
}
