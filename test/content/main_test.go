// Package content_test tries Git LFS and submodules through the real agentrun, CLI, sandbox, git, git-lfs and Gitea.
// Only the model is scripted.
package content_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/runner/protocol/kept"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/forgetest"
	"github.com/agentrun-dev/agentrun/test/gitserver"
	"github.com/agentrun-dev/agentrun/test/runnertest"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

var (
	gitea forgetest.SharedGitea

	readme = map[string]string{"README.md": "Hello.\n"}
)

func TestMain(m *testing.M) {
	defer gitea.Close()
	runnertest.Main(m)
}

// repository is a private repository, and a workspace for it that is not made yet.
type repository struct {
	t                      *testing.T
	url, secret, workspace string
	// create makes another repository on the same server, and returns its URL.
	create func(name string) string
	// front is nil unless the server is Gitea.
	front *forgetest.Front
}

// onGitea returns a repository whose server has Git LFS.
func onGitea(t *testing.T) *repository {
	t.Helper()
	t.Parallel()
	forge := gitea.Get(t)
	app := forge.Repository(t, readme)
	return &repository{
		t: t, url: app.URL, secret: app.Credentials(), workspace: filepath.Join(t.TempDir(), "workspace"), front: app.Front,
		create: func(string) string { return app.Origin + "/" + forge.Repository(t, readme).Path + ".git" },
	}
}

// onGit returns a repository called app on a plain git server.
func onGit(t *testing.T) (*repository, *gitserver.Fixture) {
	t.Helper()
	t.Parallel()
	server := gitserver.Start(t)
	create := func(name string) string { return server.Seed(t, name, readme) }
	return &repository{t: t, url: create("app"), secret: server.Credentials(t), workspace: filepath.Join(t.TempDir(), "workspace"), create: create}, server
}

// sibling makes another repository on the same server, and pushes to it what a script writes.
func (r *repository) sibling(name, script string) *repository {
	r.t.Helper()
	other := *r
	other.url = r.create(name)
	other.push("main", script)
	return &other
}

// relative returns the repository's URL as a sibling's .gitmodules may have it.
func (r *repository) relative() string { return "../" + filepath.Base(r.url) }

// personsTools are for the scripts of [repository.inClone]. pin adds or moves a submodule, and does not fetch it.
const personsTools = `cat >~/.gitconfig <<'END'
[user]
name = Person
email = person@example.com
[credential]
helper = "!f() { echo username=$(cat \"$SECRET/username\"); echo password=$(cat \"$SECRET/password\"); }; f"
[lfs]
locksVerify = false
[filter "lfs"]
process = git-lfs filter-process
required = true
END
export GIT_SSL_CAINFO="$SECRET/ca.crt"
track() { echo '*.bin filter=lfs diff=lfs merge=lfs -text' >.gitattributes; }
pin() {
	git config -f .gitmodules "submodule.$1.path" "$1"
	git config -f .gitmodules "submodule.$1.url" "$2"
	mkdir -p "$1"
	git update-index --add --cacheinfo "160000,$3,$1"
}
`

// inClone runs a script in a person's new clone of a branch, which starts from main if need be. It returns the output.
func (r *repository) inClone(branch, script string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("bash", "-ec", personsTools+`git clone -q "$0" .; git checkout -q "$1" 2>/dev/null || git checkout -qb "$1"`+"\n"+script, r.url, branch)
	cmd.Dir, cmd.Stderr = r.t.TempDir(), &stderr
	cmd.Env = []string{"PATH=" + toolbox.PATH(), "HOME=" + r.t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", toolbox.NoPublicRoots, "SECRET=" + r.secret}
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v: %s%s", script, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// push commits what a script writes to a branch, and returns the commit.
func (r *repository) push(branch, script string) string {
	r.t.Helper()
	return r.inClone(branch, script+"\ngit add -A; git commit -q --allow-empty -m Change; git push -q origin HEAD >&2; git rev-parse HEAD")
}

// pinned returns the command that makes the repository's main a submodule of a sibling.
func (r *repository) pinned(path string) string { return r.pinnedAs(path, r.relative()) }

func (r *repository) pinnedAs(path, url string) string {
	r.t.Helper()
	return "pin '" + path + "' '" + url + "' " + r.inClone("main", "git rev-parse HEAD") + "\n"
}

// expect checks what a script prints in a person's clone of a branch.
func (r *repository) expect(branch, script, want string) {
	r.t.Helper()
	if got := r.inClone(branch, script); got != want {
		r.t.Errorf("on the branch %s, %s prints\n%s\nwant\n%s", branch, script, got, want)
	}
}

// on returns the flags for a run in the workspace on a ref, or on the default branch for "".
func (r *repository) on(ref string, more ...string) []string {
	return slices.Concat([]string{"--repo", strings.TrimSuffix(r.url+"#"+ref, "#"), "--git-credentials", r.secret, "--workspace", r.workspace}, more)
}

// continuing returns the flags for a run that continues another.
func (r *repository) continuing(task string, more ...string) []string {
	return slices.Concat([]string{"--continue", task, "--git-credentials", r.secret, "--workspace", r.workspace}, more)
}

// agent is a job whose agent runs one script, and is then done.
type agent struct {
	*runnertest.Job
	t *testing.T
}

func newAgent(t *testing.T, script string) agent {
	t.Helper()
	job := runnertest.New(t, "codex", fakemodel.Shell("(set -e\n"+script+"\n); echo status=$?"), fakemodel.Hold("end", fakemodel.Say("Done.")))
	job.Env = append(job.Env, "PATH="+toolbox.PATH()) // It is in the key of the set-up's cache.
	return agent{Job: job, t: t}
}

func (a agent) run(flags ...string) *runnertest.Result {
	a.t.Helper()
	a.Model.Release("end")
	return a.Run(flags...)
}

// runWhile calls meanwhile between the script and the agent's end.
func (a agent) runWhile(meanwhile func(), flags ...string) *runnertest.Result {
	a.t.Helper()
	run := a.Start(flags...)
	run.AwaitModel(fakemodel.Calls.Held)
	meanwhile()
	a.Model.Release("end")
	return run.Wait()
}

// runInPod runs as a pod would.
func (a agent) runInPod(workspace protocol.Workspace) *runnertest.Result {
	a.t.Helper()
	spec := protocol.Spec{Runtime: a.Runtime, Model: a.ModelName, Workspace: workspace}
	spec.Prompt.Text, spec.Environment.Dir = a.Prompt, a.Dir
	spec.Credentials.Endpoint, spec.Credentials.APIKey.Path = a.Endpoint, filepath.Join(a.Root, "secrets/key")
	spec.Pod = &protocol.Pod{TerminationLog: a.WriteFile("termination-log", ""), Scratch: a.TempDir, Writable: []string{a.Home}}
	text, err := json.Marshal(spec)
	must(a.t, err)
	a.Model.Release("end")
	return a.StartCommand(a.Command("run", "--spec", a.WriteFile("spec.json", string(text)))).Wait()
}

// pushing describes a pod's push to the branch fix.
func (r *repository) pushing() protocol.Workspace {
	return protocol.Workspace{Repositories: []protocol.Repository{{URL: r.url, Credentials: protocol.File{Path: r.secret}, Push: &protocol.Push{Branch: "fix"}}}}
}

// keptPatch returns one of the patches that an operator would keep of a pod's work.
func keptPatch(t *testing.T, result *runnertest.Result, name string) string {
	t.Helper()
	var receiver kept.Receiver
	for _, event := range runnertest.Events[*protocol.Patch](result) {
		receiver.Add(event)
	}
	work, err := receiver.Latest().Work()
	must(t, err)
	at := slices.IndexFunc(work.Patches, func(patch kept.Patch) bool { return patch.Name == name })
	if at < 0 {
		t.Fatalf("no patch is called %q: %+v", name, work)
	}
	return work.Patches[at].Text()
}

// savedPatches returns all the patches that the workspace has of a run's work.
func (r *repository) savedPatches(task string) string {
	r.t.Helper()
	files, err := filepath.Glob(filepath.Join(r.workspace, "runs", task, "diffs/*"))
	must(r.t, err)
	var patches strings.Builder
	for _, file := range files {
		patches.WriteString(readFile(r.t, file))
	}
	return patches.String()
}

// expectDone checks that a run has finished, and that the agent's script has succeeded and printed some phrases.
func (a agent) expectDone(result *runnertest.Result, phrases ...string) {
	a.t.Helper()
	result.Expect(protocol.StatusFinished)
	outputs := a.Model.Calls().Last().ToolResults
	expectIn(a.t, outputs[len(outputs)-1], append(phrases, "status=0")...)
}

// run has an agent run a script that has to succeed.
func (r *repository) run(script string, flags ...string) *runnertest.Result {
	r.t.Helper()
	a := newAgent(r.t, script)
	result := a.run(flags...)
	a.expectDone(result)
	return result
}

// expectRefused checks that a run did not make the branch fix, for a cause with some phrases.
func (r *repository) expectRefused(result *runnertest.Result, phrases ...string) {
	r.t.Helper()
	if result.Expect(protocol.StatusFailed, phrases...); result.End.Reason != protocol.ReasonPushFailed {
		r.t.Errorf("the reason is %s", result.End.Reason)
	}
	r.expect("main", "git ls-remote origin fix", "")
}

// expectLeftOut checks that the notes on what a run had to do without are these: each has one of the phrases.
func expectLeftOut(t *testing.T, result *runnertest.Result, phrases ...string) {
	t.Helper()
	notes := slices.DeleteFunc(slices.Clone(result.End.Notes), func(note string) bool { return !strings.Contains(note, "left out") })
	if len(notes) != len(phrases) {
		t.Fatalf("the notes are %q, want one for each of %q", notes, phrases)
	}
	expectIn(t, strings.Join(notes, "\n"), phrases...)
}

func expectIn(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from\n%.3000s", phrase, cmp.Or(text, "nothing"))
		}
	}
}

func forEachBackend(t *testing.T, test func(t *testing.T, sandbox string)) {
	t.Helper()
	t.Parallel()
	for _, backend := range []string{"bubblewrap", "landlock"} {
		t.Run(backend, func(t *testing.T) { test(t, "--sandbox-backend="+backend) })
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return strings.TrimSpace(string(content))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
