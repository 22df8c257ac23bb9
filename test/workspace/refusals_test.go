package workspace_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/gitserver"
)

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	m := newTeam(t)
	job := claude(t)
	job.WriteFile("work/own", "the user's")
	wrong := gitserver.WriteFiles(t, m.Credentials(t), map[string]string{"password": "hunter2"})
	for cause, flags := range map[string][]string{
		`no branch, tag or commit "nope"`: {"--workspace", m.workspace, "--repo", m.url + "#nope", "--git-credentials", m.secret},
		"Authentication failed":           m.task("a", "--git-credentials", wrong),
		"not found":                       {"--repo", m.URL("missing"), "--git-credentials", m.secret},
		"must have the form":              {"--repo", "ext::sh -c hunter2"},
		"must hold no token":              {"--repo", "https://git:hunter2@localhost/app"},
		`"--all" is not a valid name`:     {"--repo", m.url + "#--all"},
		`"+main" is not a valid name`:     m.repo("--push", "+main"),
		"is given twice":                  m.repo("--repo", m.url+"/"),
		"all on one host":                 m.repo("--repo", "https://localhost/app"),
		"needs both --repo":               {"--push", "fix"},
		"Name <address>":                  m.repo("--push", "fix", "--author", "bot"),
		"not empty":                       m.repo("--cwd", job.Dir),
		"not both":                        m.repo("--local-dir", job.Dir),
		"home or system directory":        {"--local-dir", job.Home},
		"overlaps the workspace":          {"--local-dir", job.Dir, "--workspace", job.Dir + "/workspace"},
		"cannot be a task ID":             m.task("../a"),
		"has no files of it":              {"--workspace", m.workspace, "--continue", "nobody"},
		"needs the workspace":             {"--continue", "a"},
		"with the sandbox off":            m.task("a", "--sandbox", "off"),
		"found no SKILL.md":               {"--skill", job.Dir},
	} {
		result := job.Run(flags...)
		result.Expect(protocol.StatusRejected, cause)
		expectNotIn(t, result.Stdout+result.Stderr, "hunter2", m.Token())
	}

	for cause, workspace := range map[string]protocol.Workspace{
		"is not allowed on this workspace": {Dir: m.workspace, Repositories: []protocol.Repository{{URL: m.URL("other")}}, Allowed: []protocol.Repository{{URL: m.url}}},
		"in a pod cannot use file://":      {Dir: m.workspace, Repositories: []protocol.Repository{{URL: "file://" + m.Path("app")}}},
		`Secret "git": found no`:           {Dir: m.workspace, Repositories: []protocol.Repository{{URL: m.url, Credentials: protocol.File{Path: t.TempDir(), Origin: `Secret "git"`}}}},
	} {
		startPod(t, job, protocol.Spec{Workspace: workspace}).Wait().Expect(protocol.StatusRejected, cause)
	}

	if len(job.Model.Calls()) > 0 || len(contents(t, m.workspace+"/runs"))+len(contents(t, job.TempDir)) > 0 || len(contents(t, job.Dir)) != 1 {
		t.Error("a refused run called the model, or left something behind")
	}
}

func TestAFullVolumeIsNamedAsTheCause(t *testing.T) {
	m := newTeam(t)
	m.Seed(t, "app", map[string]string{"large": strings.Repeat("x", 2<<20)})
	job := claude(t)
	volume := job.Mkdir("volume")
	cmd := job.Command(slices.Concat([]string{"claude-code"}, job.Flags, m.repo("--workspace", volume))...)
	bwrap, err := exec.LookPath("bwrap")
	must(t, err)
	cmd.Path, cmd.Args = bwrap, append([]string{bwrap, "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", volume}, cmd.Args...)
	job.StartCommand(cmd).Wait().Expect(protocol.StatusRejected, "volume is full")
}

func TestADryRunMakesNoWorkspace(t *testing.T) {
	m := newTeam(t)
	job := claude(t)
	output, err := job.Command(slices.Concat([]string{"claude-code", "--dry-run"}, job.Flags, m.task("a"))...).CombinedOutput()
	if err != nil || exists(m.workspace) || m.Clones() > 0 {
		t.Errorf("%v: %s", err, output)
	}
	expectIn(t, string(output), "cwd: "+m.root("a")+"/work")
}
