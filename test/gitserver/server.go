// Package gitserver serves repositories with the real git: over HTTPS by git http-backend, and over SSH by sshd.
//
// In a test:
//
//	server := gitserver.Start(t)
//	url := server.Seed(t, "app", map[string]string{"README.md": "Hello.\n"})
//	credentials := server.Credentials(t) // a directory with the keys of a git Secret
//	...
//	server.Git(t, "app", "show", "fix:README.md")
//
// [Server.Fail] gives it outages.
package gitserver

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// Username goes with the token. The server takes any.
const Username = "git"

// Server is the repositories in a directory, as an [http.Handler] that wants a token for every request.
// The token is the password of basic authentication, or a bearer token.
type Server struct {
	// Dir holds a bare repository NAME.git for each name.
	Dir string

	git, backend string
	token        atomic.Pointer[string]
	clones       atomic.Int64
	// readOnly is set if the token may not push.
	readOnly atomic.Bool
	outages  outages
}

// New returns a server for the repositories in dir.
func New(dir, token string) (*Server, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("install git: %w", err)
	}
	helpers, err := exec.Command(git, "--exec-path").Output()
	if err != nil {
		return nil, fmt.Errorf("ask git where its helpers are: %w", err)
	}
	server := &Server{Dir: dir, git: git, backend: filepath.Join(strings.TrimSpace(string(helpers)), "git-http-backend")}
	server.SetToken(token)
	return server, nil
}

// Token returns the token that the server wants.
func (s *Server) Token() string { return *s.token.Load() }

// SetToken revokes the token, and takes another.
func (s *Server) SetToken(token string) { s.token.Store(&token) }

// ForbidPushes takes from the token its right to write.
func (s *Server) ForbidPushes() { s.readOnly.Store(true) }

// Clones counts the fetches over HTTP by a client that had nothing yet.
func (s *Server) Clones() int64 { return s.clones.Load() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != s.Token() && r.Header.Get("Authorization") != "Bearer "+s.Token() {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	if s.readOnly.Load() && serviceOf(r) == Push {
		http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		return
	}
	// CGI needs the body's length, and git sends a large push in chunks.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	if bytes.Contains(body, []byte("want ")) && !bytes.Contains(body, []byte("have ")) {
		s.clones.Add(1)
	}
	backend := &cgi.Handler{
		Path: s.backend, Dir: s.Dir, Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Username}, environment...),
	}
	if outage, found := s.outages.match(r, body); found {
		outage.spoil(w, r, backend)
		return
	}
	backend.ServeHTTP(w, r)
}

var environment = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
	"GIT_AUTHOR_NAME=gitserver", "GIT_AUTHOR_EMAIL=gitserver@example.com",
	"GIT_COMMITTER_NAME=gitserver", "GIT_COMMITTER_EMAIL=gitserver@example.com",
}

// Path returns the directory of a repository.
func (s *Server) Path(name string) string { return filepath.Join(s.Dir, name+".git") }

// Run runs git in a repository, and returns its output without the last newline.
func (s *Server) Run(name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(s.git, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.Path(name), append([]string{"PATH=" + os.Getenv("PATH")}, environment...), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// Import commits the files in dir to a repository's branch main, over those that it has. It makes the repository if need be.
func (s *Server) Import(name, dir string) error {
	if err := os.MkdirAll(s.Path(name), 0o755); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--initial-branch=main"},
		{"--work-tree", dir, "add", "--force", "--ignore-removal", "."},
		{"--work-tree", dir, "-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "Add files"},
	} {
		if _, err := s.Run(name, args...); err != nil {
			return err
		}
	}
	return nil
}
