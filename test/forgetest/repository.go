// Package forgetest gives a test a repository on a forge: the real Gitea, or a stand-in for GitHub or GitLab.
//
//	repository := forgetest.StartGitea(t).Repository(t, map[string]string{"README.md": "Hello.\n"})
//	issue := repository.OpenIssue("It crashes", "Please fix it.")
//	credentials := repository.Credentials() // a directory with the keys of a git Secret
//	...
//	repository.Pulls()
//
// [StartGitHub] and [StartGitLab] return such a repository too. They serve git itself, and their APIs from memory.
// The runner's token is that of the account [Bot]. The test acts as [Person].
package forgetest

import (
	"encoding/base64"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/gitserver"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// The accounts on each forge. Person owns the repository, and the others may write to it.
const (
	Person = "alice"
	Bot    = "robot"
	// Bystander takes no part, and so is notified only by a mention.
	Bystander = "everyone"
)

// Repository is a private repository whose default branch is main.
type Repository struct {
	Website
	*Front
	Forge protocol.Forge
	// URL is for git, over HTTPS.
	URL string
	// Path is OWNER/NAME.
	Path string
	// Token is the Bot's. LimitedToken is too, but may not open pull requests.
	Token, LimitedToken string

	// App is set on GitHub.
	App *App

	t testing.TB
	// dir is the bare repository on the server.
	dir         string
	personToken string
}

// Website is what a person does and sees on a forge. A failure stops the test.
type Website interface {
	OpenIssue(title, body string) protocol.Thread
	// OpenPull opens a pull request from a branch to main.
	OpenPull(branch, title string) protocol.Thread
	// OpenForkPull opens a pull request that adds fork.txt, from a branch of a fork.
	OpenForkPull(branch string) protocol.Thread
	Comment(thread protocol.Thread, body string)
	// Review asks for changes, with a comment on the first line of a file.
	Review(number int64, body, path, comment string)
	FailCheck(commit, name, description string)
	EditPull(number int64, title, body string)
	Merge(number int64)
	CreateLabel(name string)

	// Pulls returns the pull requests, oldest first.
	Pulls() []Pull
	Comments(thread protocol.Thread) []Comment
	IsClosed(issue protocol.Thread) bool
	// Mentioned reports whether the Bystander has been mentioned.
	Mentioned() bool
}

// Pull is a pull request.
type Pull struct {
	Number                       int64
	URL, Title, Body, Head, Base string
	Draft, Merged                bool
	Labels, Reviewers            []string
}

// Comment is a comment on an issue or a pull request.
type Comment struct{ Author, Body string }

// Secret returns the keys of a git Secret for the Bot.
func (r *Repository) Secret() map[string]string {
	return map[string]string{"username": Bot, "password": r.Token, "ca.crt": string(r.Certificate)}
}

// Credentials returns a new directory with the keys of [Repository.Secret].
func (r *Repository) Credentials() string {
	return gitserver.WriteFiles(r.t, r.t.TempDir(), r.Secret())
}

// Git runs git in the server's copy, for reading, and returns its output without the last newline.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	return r.git(r.dir, args...)
}

// Commit pushes files, by path, to a branch as the Person, and returns the commit. A new branch starts from main.
func (r *Repository) Commit(branch string, files map[string]string) string {
	r.t.Helper()
	dir := r.t.TempDir()
	r.git(dir, "clone", "--quiet", r.dir, ".")
	if r.Git("branch", "--list", branch) != "" {
		r.git(dir, "checkout", "--quiet", branch)
	}
	gitserver.WriteFiles(r.t, dir, files)
	r.git(dir, "add", "--force", ".")
	r.git(dir, "commit", "--quiet", "--allow-empty", "--message", "Change files by hand")
	login := base64.StdEncoding.EncodeToString([]byte(Person + ":" + r.personToken))
	r.git(dir, "-c", "http.sslCAInfo="+r.certificateFile, "-c", "http.extraHeader=Authorization: Basic "+login,
		"push", "--quiet", r.URL, "HEAD:refs/heads/"+branch)
	return r.git(dir, "rev-parse", "HEAD")
}

func (r *Repository) git(dir string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", append([]string{"-c", "user.name=" + Person, "-c", "user.email=" + Person + "@example.com"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", toolbox.NoPublicRoots}
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
