package forgetest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

const (
	giteaPassword = "dummy-password-1"
	giteaConfig   = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
PROTOCOL = http+unix
HTTP_ADDR = %s
ROOT_URL = https://gitea.test/
PUBLIC_URL_DETECTION = auto
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[repository.signing]
TRUSTED_SSH_KEYS = %s
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
`
)

// Gitea is a real Gitea. It listens on a socket of its own, and each repository has a [Front] for it.
type Gitea struct {
	// Host is the address on which the fronts listen. Default: 127.0.0.1.
	Host string
	// SigningKey is a private SSH key whose signatures Gitea trusts.
	SigningKey []byte

	dir          string
	server       *exec.Cmd
	transport    *http.Transport
	tokens       map[string]string
	limitedToken string
	repositories *atomic.Int64
}

// StartGitea starts a Gitea for the length of a test.
func StartGitea(t testing.TB) *Gitea {
	t.Helper()
	g, err := launchGitea()
	must(t, err)
	t.Cleanup(g.close)
	return g
}

// SharedGitea is one Gitea for all tests of a package, which saves each of them some seconds.
// The first test that asks for it starts it, and TestMain closes it.
type SharedGitea struct {
	once  sync.Once
	gitea *Gitea
	err   error
}

// Get returns the Gitea, with a Host that is the caller's to set.
func (s *SharedGitea) Get(t testing.TB) *Gitea {
	t.Helper()
	s.once.Do(func() { s.gitea, s.err = launchGitea() })
	must(t, s.err)
	return new(*s.gitea)
}

// Close stops the Gitea, if it was started.
func (s *SharedGitea) Close() {
	if s.gitea != nil {
		s.gitea.close()
	}
}

func launchGitea() (_ *Gitea, err error) {
	g := &Gitea{tokens: map[string]string{}, repositories: new(atomic.Int64)}
	// A test's own directory may be too long for a socket's path.
	if g.dir, err = os.MkdirTemp("", "gitea"); err != nil {
		return nil, err
	}
	if err = g.start(); err == nil {
		err = g.addAccounts()
	}
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(g.dir, "log"))
		g.close()
		return nil, fmt.Errorf("cannot start Gitea, which make tools installs: %w\n%s", err, log)
	}
	return g, nil
}

func (g *Gitea) start() error {
	socket, config := filepath.Join(g.dir, "socket"), filepath.Join(g.dir, "custom/conf/app.ini")
	trusted, err := g.makeSigningKey()
	if err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(config), 0o700), os.WriteFile(config, fmt.Appendf(nil, giteaConfig, socket, trusted), 0o600)); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(g.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(toolbox.Dir(), "gitea"), args...)
		// Each push starts the program again, as hooks that end before they need to collect garbage.
		cmd.Env = []string{"PATH=" + toolbox.PATH(), "GITEA_WORK_DIR=" + g.dir, "HOME=" + g.dir, "USER=gitea", "GOGC=off", "GOMEMLIMIT=512MiB"}
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
		return cmd
	}
	if err := command("migrate").Run(); err != nil {
		return err
	}
	if err := command("admin", "user", "create", "--admin", "--username", Person, "--password", giteaPassword,
		"--email", Person+"@example.com", "--must-change-password=false").Run(); err != nil {
		return err
	}
	server := command("web")
	if err := server.Start(); err != nil {
		return err
	}
	g.server = server
	g.transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "unix", socket)
	}}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := g.Call(Person, "GET", "/version", nil, nil); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// makeSigningKey returns the public half. A key of an account's would count only after a step that the API lacks.
func (g *Gitea) makeSigningKey() (public []byte, err error) {
	path := filepath.Join(g.dir, "signing-key")
	if err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path).Run(); err != nil {
		return nil, fmt.Errorf("ssh-keygen: %w", err)
	}
	if g.SigningKey, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path + ".pub")
}

func (g *Gitea) addAccounts() (err error) {
	for _, name := range []string{Bot, Bystander} {
		account := object{"username": name, "email": name + "@example.com", "password": giteaPassword, "must_change_password": false}
		if err := g.Call(Person, "POST", "/admin/users", account, nil); err != nil {
			return err
		}
	}
	if g.limitedToken, err = g.newToken(Bot, "read:repository", "write:issue", "read:user"); err != nil {
		return err
	}
	for name, scopes := range map[string][]string{Person: {"all"}, Bystander: {"all"}, Bot: {"write:repository", "write:issue", "read:user"}} {
		if g.tokens[name], err = g.newToken(name, scopes...); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gitea) newToken(account string, scopes ...string) (string, error) {
	var token struct{ SHA1 string }
	err := g.Call(account, "POST", "/users/"+account+"/tokens", object{"name": scopes[0], "scopes": scopes}, &token)
	return token.SHA1, err
}

// close stops the server and removes its files.
func (g *Gitea) close() {
	if g.server != nil {
		_ = syscall.Kill(-g.server.Process.Pid, syscall.SIGKILL)
		_ = g.server.Wait()
	}
	_ = os.RemoveAll(g.dir)
}

// object is a JSON object.
type object = map[string]any

// Call sends a request below /api/v1 as one of the accounts, with all its rights. body and answer may be nil.
func (g *Gitea) Call(account, method, path string, body, answer any) error {
	content, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, "http://gitea.test/api/v1"+path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	// Gitea is slow to check a password.
	if request.SetBasicAuth(account, giteaPassword); account != Bot && g.tokens[account] != "" {
		request.SetBasicAuth(account, g.tokens[account])
	}
	response, err := g.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch content, err = io.ReadAll(response.Body); {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, content)
	case err != nil || answer == nil:
		return err
	}
	return json.Unmarshal(content, answer)
}

// Handler passes requests on to Gitea, which takes their host for its own.
func (g *Gitea) Handler() http.Handler {
	return &httputil.ReverseProxy{Transport: g.transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host
		r.SetXForwarded()
	}}
}

// PackageOwner is the organisation that [Gitea.PrivatePackages] makes.
const PackageOwner = "team"

// PrivatePackages makes package registries that only a token can read, and returns one that can also write.
func (g *Gitea) PrivatePackages(t testing.TB) (token string) {
	t.Helper()
	must(t, g.Call(Person, "POST", "/orgs", object{"username": PackageOwner, "visibility": "private"}, nil))
	return g.tokens[Person]
}

// Repository makes a new repository with files, by path. Its path in the API is /repos/ and [Repository.Path].
func (g *Gitea) Repository(t testing.TB, files map[string]string) *Repository {
	t.Helper()
	name := fmt.Sprintf("app%d", g.repositories.Add(1))
	front := startFront(t, cmp.Or(g.Host, "127.0.0.1"), g.Handler())
	site := &giteaSite{Gitea: g, t: t, name: name}
	r := &Repository{
		Website: site, Front: front, Forge: protocol.ForgeGitea, Path: Person + "/" + name, Token: g.tokens[Bot], LimitedToken: g.limitedToken,
		t: t, personToken: g.tokens[Person],
	}
	r.URL, r.dir = front.Origin+"/"+r.Path+".git", filepath.Join(g.dir, "data/gitea-repositories", r.Path+".git")
	must(t, g.Call(Person, "POST", "/user/repos", object{"name": name, "private": true, "default_branch": "main"}, nil))
	// Of the three hooks, each of which starts Gitea's program, this one only refuses a push to refs/pull.
	must(t, os.Remove(filepath.Join(r.dir, "hooks/update")))
	for _, account := range []string{Bot, Bystander} {
		site.call("PUT", "/collaborators/"+account, object{"permission": "write"}, nil)
	}
	must(t, g.Call(Bystander, "DELETE", "/repos/"+r.Path+"/subscription", nil, nil))
	r.Commit("main", files)
	// Gitea takes the repository for empty until it has worked through the push.
	site.eventually(func() error { return g.Call(Person, "GET", "/repos/"+r.Path+"/branches/main", nil, nil) })
	return r
}
