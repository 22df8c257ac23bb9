package gitserver

import (
	"crypto/rand"
	"crypto/tls"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// Fixture is a Server that listens for HTTPS on the loopback interface for the length of a test.
type Fixture struct {
	*Server
	// Certificate is what a client has to trust, in PEM.
	Certificate []byte

	https *httptest.Server
}

// Start starts a server with no repositories.
func Start(t testing.TB) *Fixture {
	t.Helper()
	server, err := New(t.TempDir(), "dummy-"+rand.Text())
	must(t, err)
	certificate, key, err := NewCertificate("127.0.0.1", "localhost")
	must(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	must(t, err)

	https := httptest.NewUnstartedServer(server)
	https.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	https.Config.ErrorLog = log.New(io.Discard, "", 0)
	https.StartTLS()
	t.Cleanup(https.Close)
	return &Fixture{Server: server, Certificate: certificate, https: https}
}

// Stop takes the server off the network.
func (f *Fixture) Stop() { f.https.Close() }

// URL returns a repository's HTTPS address.
func (f *Fixture) URL(name string) string { return f.https.URL + "/" + name + ".git" }

// Seed commits files, by path, as [Server.Import] does, and returns the repository's URL.
func (f *Fixture) Seed(t testing.TB, name string, files map[string]string) string {
	t.Helper()
	must(t, f.Import(name, WriteFiles(t, t.TempDir(), files)))
	return f.URL(name)
}

// Git is [Server.Run] for a command that has to succeed.
func (f *Fixture) Git(t testing.TB, name string, args ...string) string {
	t.Helper()
	output, err := f.Run(name, args...)
	must(t, err)
	return output
}

// Credentials returns a new directory with the keys of a Secret that lets a client in.
func (f *Fixture) Credentials(t testing.TB) string {
	t.Helper()
	return WriteFiles(t, t.TempDir(), map[string]string{"username": Username, "password": f.Token() + "\n", "ca.crt": string(f.Certificate)})
}

// WriteFiles writes files, by path, under dir, and returns dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
