package framework

import (
	"crypto/rand"
	"net"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/gitserver"
)

// GitTokenPattern matches the token of any Repository, and not itself, so an agent can search for it.
const GitTokenPattern = "git-e2e-[A-Z2-7]{26}"

// Repository is a private repository on a git server that pods can reach.
type Repository struct {
	*gitserver.Server
	// Source has its URL, and the Secret that lets a run in.
	Source v1alpha1.RepositorySource
	// CA is the server's certificate, and Base the commit on the branch main.
	CA, Base string

	ns *Namespace
}

// NewGitToken returns a token that GitTokenPattern matches.
func NewGitToken() string { return "git-e2e-" + rand.Text() }

// Repository serves the repository "app" with the given files over HTTPS, and creates the Secret "git".
func (ns *Namespace) Repository(files map[string]string) *Repository {
	ns.t.Helper()
	r := ns.seed(files)
	site := ns.ServeTLS("git", r.Server)
	r.Source.URL, r.CA = site.URL+"/app.git", site.CA
	ns.Secret("git", map[string]string{"username": gitserver.Username, "password": r.Token() + "\n", "ca.crt": site.CA})
	return r
}

// RepositoryOverSSH is Repository with sshd in front, which lets one key in, for git only.
func (ns *Namespace) RepositoryOverSSH(files map[string]string) *Repository {
	ns.t.Helper()
	r := ns.seed(files)
	ssh := r.ServeSSH(ns.t, ns.Listen().(*net.TCPListener))
	r.Source.URL = ssh.URL("app")
	ns.Secret("git", map[string]string{"identity": ssh.Identity(ns.t, ""), "known_hosts": ssh.KnownHosts})
	return r
}

func (ns *Namespace) seed(files map[string]string) *Repository {
	ns.t.Helper()
	server, err := gitserver.New(ns.t.TempDir(), NewGitToken())
	must(ns.t, err)
	must(ns.t, server.Import("app", gitserver.WriteFiles(ns.t, ns.t.TempDir(), files)))
	r := &Repository{Server: server, Source: v1alpha1.RepositorySource{SecretRef: &v1alpha1.LocalReference{Name: "git"}}, ns: ns}
	r.Base = r.Git("rev-parse", "main")
	return r
}

// Git runs git in the server's repository, and returns its output without the last newline.
func (r *Repository) Git(args ...string) string {
	r.ns.t.Helper()
	output, err := r.Run("app", args...)
	must(r.ns.t, err)
	return output
}

// PushingTo returns the repositories of a run that pushes to a branch, or to its own for "".
func (r *Repository) PushingTo(branch string) []v1alpha1.Repository {
	return []v1alpha1.Repository{{RepositorySource: r.Source, Push: &v1alpha1.Push{Branch: branch}}}
}
