package proxy

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const childVariable = "PROXY_TEST_CHILD"

// The benchmarks start the test binary as the proxy, so that it has a process of its own as its peer does.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	policy, err := NewPolicy(protocol.NetworkCustom, os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	p, err := New(Config{Policy: policy})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(p.Serve(listener))
}

// compare runs step against this proxy and against tinyproxy, and adds the processor time that each used.
func compare(b *testing.B, origin string, step func(b *testing.B, r running)) {
	b.Helper()
	for _, name := range []string{"agentrun", "tinyproxy"} {
		b.Run(name, func(b *testing.B) {
			free := listen(b)
			r := running{addr: free.Addr().String()}
			free.Close()
			cmd := exec.Command(os.Args[0], r.addr, origin)
			cmd.Env = []string{childVariable + "=1"}
			if name == "tinyproxy" {
				config := filepath.Join(b.TempDir(), "tinyproxy.conf")
				must(b, os.WriteFile(config, fmt.Appendf(nil, "Listen 127.0.0.1\nPort %d\nTimeout 600\nMaxClients 1024\nLogLevel Critical\n", free.Addr().(*net.TCPAddr).Port), 0o600))
				cmd = exec.Command("tinyproxy", "-d", "-c", config)
			}
			if err := cmd.Start(); err != nil {
				b.Fatalf("%v: install Debian's tinyproxy-bin", err)
			}
			defer func() {
				_, _ = cmd.Process.Kill(), cmd.Wait()
				used := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				b.ReportMetric(float64(used)/float64(b.N), "proxy-cpu-ns/op")
			}()
			eventually(b, name+" does not listen", func() bool {
				conn, err := net.Dial("tcp", r.addr)
				return err == nil && conn.Close() == nil
			})
			step(b, r)
		})
	}
}

func BenchmarkBulk(b *testing.B) {
	block := make([]byte, 1<<20)
	origin := serve(b, func(conn *net.TCPConn) {
		for err := error(nil); err == nil; {
			_, err = conn.Write(block)
		}
	})
	compare(b, origin, func(b *testing.B, r running) {
		b.Helper()
		client, buffer := r.tunnel(b, origin), make([]byte, len(block))
		must(b, client.SetDeadline(time.Time{}))
		b.SetBytes(int64(len(block)))
		for b.Loop() {
			_, err := io.ReadFull(client, buffer)
			must(b, err)
		}
	})
}

// Each tunnel carries a real TLS hello there and back, so the check of its name is in the figure.
func BenchmarkNewTunnel(b *testing.B) {
	greeting := hello("", oneRecord)
	origin := serve(b, func(conn *net.TCPConn) { _, _ = io.CopyN(struct{ io.Writer }{conn}, conn, int64(len(greeting))) })
	compare(b, origin, func(b *testing.B, r running) {
		b.Helper()
		buffer := make([]byte, len(greeting))
		for b.Loop() {
			client := r.tunnel(b, origin)
			_, err := io.WriteString(client, greeting)
			must(b, err)
			_, err = io.ReadFull(client, buffer)
			must(b, err)
			client.Close()
		}
	})
}
