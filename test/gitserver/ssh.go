package gitserver

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const (
	sshd = "/usr/sbin/sshd"
	// separationDir is what sshd insists on when root runs it. Its service makes it at boot.
	separationDir = "/run/sshd"

	sshdConfig = `HostKey %[1]s/host_key
AuthorizedKeysFile %[1]s/authorized_keys
AuthenticationMethods publickey
StrictModes no
DisableForwarding yes
PermitUserRC no
ForceCommand git-shell -c "$SSH_ORIGINAL_COMMAND"
SetEnv HOME=%[1]s
`
)

// SSH is a Fixture's repositories behind sshd, which lets one key in, as the current user and for git only.
type SSH struct {
	// KnownHosts is the server's line for a known_hosts file.
	KnownHosts string

	prefix string
	key    ed25519.PrivateKey
}

// StartSSH listens for SSH on the loopback interface, for the length of the test.
func (f *Fixture) StartSSH(t testing.TB) *SSH {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	return f.ServeSSH(t, listener)
}

// ServeSSH serves SSH on a listener, and closes it when the test ends.
func (s *Server) ServeSSH(t testing.TB, listener *net.TCPListener) *SSH {
	t.Helper()
	if _, err := exec.LookPath(sshd); err != nil {
		t.Fatalf("install openssh-server: %v", err)
	}
	account, err := user.Current()
	must(t, err)
	hostPublic, hostKey := newKey(t)
	clientPublic, clientKey := newKey(t)
	dir := t.TempDir()
	WriteFiles(t, dir, map[string]string{
		"config": fmt.Sprintf(sshdConfig, dir), "authorized_keys": string(ssh.MarshalAuthorizedKey(clientPublic)),
	})
	must(t, os.WriteFile(filepath.Join(dir, "host_key"), []byte(encodeKey(t, hostKey, "")), 0o600))

	var sessions sync.WaitGroup
	sessions.Go(func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			sessions.Go(func() { serveSSH(t, conn, filepath.Join(dir, "config")) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		sessions.Wait()
	})
	address := listener.Addr().String()
	return &SSH{
		KnownHosts: knownhosts.Line([]string{address}, hostPublic) + "\n",
		prefix:     "ssh://" + account.Username + "@" + address + s.Dir, key: clientKey,
	}
}

// serveSSH gives one connection to an sshd of its own, as inetd does.
func serveSSH(t testing.TB, conn *net.TCPConn, config string) {
	t.Helper()
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		t.Error(err)
		return
	}
	defer socket.Close()
	argv := []string{sshd, "-i", "-e", "-f", config}
	if _, err := os.Stat(separationDir); err != nil && os.Geteuid() == 0 {
		// The directory is made in a mount namespace, so that the machine stays as it is.
		argv = append([]string{"bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--dir", separationDir, "--cap-add", "ALL"}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = socket, socket, t.Output()
	_ = cmd.Run() // It exits with 255 at any disconnection.
}

// URL returns a repository's SSH address.
func (s *SSH) URL(name string) string { return s.prefix + "/" + name + ".git" }

// Identity returns the private key that the server lets in, locked with passphrase unless that is "".
func (s *SSH) Identity(t testing.TB, passphrase string) string {
	t.Helper()
	return encodeKey(t, s.key, passphrase)
}

// Credentials returns a new directory with the keys of a Secret that lets a client in.
func (s *SSH) Credentials(t testing.TB) string {
	t.Helper()
	return WriteFiles(t, t.TempDir(), map[string]string{"identity": s.Identity(t, ""), "known_hosts": s.KnownHosts})
}

func newKey(t testing.TB) (ssh.PublicKey, ed25519.PrivateKey) {
	t.Helper()
	raw, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	public, err := ssh.NewPublicKey(raw)
	must(t, err)
	return public, private
}

func encodeKey(t testing.TB, key ed25519.PrivateKey, passphrase string) string {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	must(t, err)
	return string(pem.EncodeToMemory(block))
}
