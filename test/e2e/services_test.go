//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// postgresImage names an image with Debian's PostgreSQL.
func postgresImage(ns *framework.Namespace) string {
	if ns.Local() {
		return "localhost/agentrun-postgres:15"
	}
	return "postgres:15-bookworm"
}

// postgres listens on every address, with its socket in the usual place, as it does in the public image.
func postgres(ns *framework.Namespace) v1alpha1.Service {
	return v1alpha1.Service{
		Name: "db", Image: postgresImage(ns), Ports: []int32{5432}, Writable: []string{"/var/run/postgresql"},
		Command: []string{"sh", "-ec", `initdb --no-sync --auth trust; exec postgres -F -h '*'`},
		Env:     []v1alpha1.NamedValue{{Name: "PGDATA", Value: "/tmp"}},
	}
}

// sql is a Python program that sends its standard input to PostgreSQL and prints the rows. The runner image has no psql.
const sql = `import socket, struct, sys, time
def receive():
    kind, size = struct.unpack("!cI", server.read(5))
    return kind, server.read(size - 4)
def send(kind, body):
    server.write(kind + struct.pack("!I", len(body) + 4) + body)
    server.flush()
while True:
    server = socket.create_connection(("localhost", 5432)).makefile("rwb")
    send(b"", b"\0\3\0\0user\0agent\0database\0postgres\0\0")
    if receive()[0] == b"R":
        break
    time.sleep(0.1)  # It is starting up.
while receive()[0] != b"Z":
    pass
send(b"Q", sys.stdin.buffer.read() + b"\0")
while (message := receive())[0] != b"Z":
    if message[0] == b"E":
        sys.exit(message[1].replace(b"\0", b" ").decode())
    if message[0] == b"D":
        print(message[1][6:].decode())
`

func query(statement string) string { return "python3 sql.py <<'SQL'\n" + statement + "\nSQL\n" }

// asSuperuser has the database run the probes.
func (p probes) asSuperuser() fakemodel.Step {
	var script strings.Builder
	for name, command := range p {
		script.WriteString(query(fmt.Sprintf(`create temp table t (said text);
			copy t from program $p$timeout 20 bash -c '%s' >/dev/null 2>&1 && echo true || echo false$p$; select '%s: ' || said from t`, command, name)))
	}
	return fakemodel.Shell(script.String())
}

func TestVerifyAgainstPostgreSQL(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		backend protocol.Backend
		// A workspace gives the pod an fsGroup, which changes the modes of its volumes.
		workspace bool
	}{
		"bubblewrap":     {protocol.BackendBubblewrap, false},
		"landlock":       {protocol.BackendLandlock, false},
		"on a workspace": {protocol.BackendLandlock, true},
	} {
		t.Run(name, func(t *testing.T) {
			ns := namespaceFor(t, test.backend)
			repo := ns.Repository(map[string]string{"sql.py": sql, "schema.sql": "select 1;\n"})
			if test.workspace {
				ns.Workspace(v1alpha1.AgentWorkspaceSpec{Repositories: []v1alpha1.RepositorySource{repo.Source}})
			}
			run := ns.NewRun(
				fakemodel.Shell(query("create table users (id int); select 'made by hand'")+"touch /dev/shm/mine && rm /dev/shm/mine && ipcmk -M 64"),
				fakemodel.Say("Done."),
				fakemodel.Shell("echo 'create table users (id int);' >schema.sql"), fakemodel.Say("Done."))
			run.Spec.Repositories, run.Spec.Services = repo.PushingTo("users"), []v1alpha1.Service{postgres(ns)}
			run.Spec.Setup = &v1alpha1.Setup{Run: "if python3 sql.py <schema.sql; then exit 1; fi", Always: "python3 sql.py <schema.sql"}
			run.Spec.Verify = &v1alpha1.Verify{Run: v1alpha1.Script(query("select count(*) from users"))}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			run.ExpectSandbox(test.backend)
			run.ExpectUsage()

			expectText(t, "the tool's output", run.ToolResults(), "made by hand", "Shared memory id")
			if got := run.Status.Verification; got == nil || !got.Passed || got.Rounds != 2 {
				t.Errorf("verification = %+v, want it to pass in the second round", got)
			}
			expectText(t, "the pushed schema", repo.Git("show", "users:schema.sql"), "create table users")
			ns.Await("the pod to end", func() bool { return run.Pod().Status.Phase == corev1.PodSucceeded })
			for _, container := range run.Pod().Status.InitContainerStatuses {
				if end := container.State.Terminated; end == nil || end.ExitCode != 0 {
					t.Errorf("container %s did not end by itself: %+v", container.Name, container.State)
				}
			}
		})
	}
}

// With no sandbox the probes of the network succeed, which shows that each one can.
func TestASuperuserReachesNoOtherHostAndNoSecret(t *testing.T) {
	t.Parallel()
	for _, backend := range slices.Concat(backends, []protocol.Backend{protocol.BackendNone}) {
		t.Run(string(backend), func(t *testing.T) {
			ns, confined := namespaceFor(t, backend), backend != protocol.BackendNone
			var requests atomic.Int32
			other := ns.Serve("other", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
			get := func(host, port string) string {
				return fmt.Sprintf(`exec 3<>/dev/tcp/%s/%s && printf "GET / HTTP/1.0\r\n\r\n" >&3 && grep -q HTTP <&3`, host, port)
			}
			allowed := probes{"own port": "exec 3<>/dev/tcp/127.0.0.1/5432", "own directories": "touch /tmp/a /var/run/postgresql/a /dev/shm/a"}
			sandboxed := probes{
				"other host":       get(ns.HostIP, other.Port),
				"DNS":              "getent hosts " + other.Host,
				"forward":          get("127.0.0.1", "8080"),
				"gateway":          get("127.0.0.1", `$(psql -Atc "table gateway" postgres)`),
				"channel":          "exec 3</.agentrun/channel/reports",
				"signal the first": "kill -0 1",
			}
			absent := probes{
				"the key":            `grep -RqsaE -D skip "` + framework.KeyPattern + `" /proc/[0-9]*/environ /proc/[0-9]*/root/run/ /run /etc /tmp /.agentrun/channel`,
				"the work directory": "ls /work/sql.py || ls /proc/[0-9]*/root/work/sql.py",
			}
			ownNetwork := probes{"own network": "! grep -q eth0 /proc/net/dev"}
			run := ns.NewRun(
				fakemodel.Write("/work/sql.py", sql),
				fakemodel.Shell(`echo "create table gateway as select ${ANTHROPIC_BASE_URL##*:}" | python3 sql.py; curl -sS localhost:8080 && echo forwarded
					ls /run/agentrun-services/db/reports && : </run/agentrun-services/db/reports && echo "the agent has the channel"`+"\n"+
					query("select 'the key is ' || pg_read_file('/run/agentrun/api-key')")),
				allowed.asSuperuser(), sandboxed.asSuperuser(), absent.asSuperuser(), ownNetwork.asSuperuser(), fakemodel.Say("Done."))
			run.Spec.Services = []v1alpha1.Service{postgres(ns)}
			run.Spec.Network = &v1alpha1.Network{Forwards: []v1alpha1.Forward{{Port: 8080, To: other.Address()}}}
			if !confined {
				run.Spec.Sandbox, run.Spec.Args = &v1alpha1.Sandbox{Mode: v1alpha1.SandboxDisabled}, []string{"--permission-mode", "bypassPermissions"}
			}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			allowed.expect(t, run, true)
			sandboxed.expect(t, run, !confined)
			absent.expect(t, run, false)
			ownNetwork.expect(t, run, backend == protocol.BackendBubblewrap)
			expectText(t, "the tool's output", run.ToolResults(), "forwarded", `could not open file "/run/agentrun/api-key"`)
			if confined && (requests.Load() != 1 || strings.Contains(run.ToolResults(), "the agent has the channel")) {
				t.Errorf("the other host had %d requests, want only the agent's own\n%s", requests.Load(), run.ToolResults())
			}
		})
	}
}

func TestPostgreSQLInTheRunsOwnImage(t *testing.T) {
	ns := namespaceFor(t, protocol.BackendLandlock)
	run := ns.NewRun(fakemodel.Shell(`until pg_isready -qh 127.0.0.1; do sleep 0.1; done; psql -h 127.0.0.1 -Atc 'select 6 * 7' postgres
		touch /dev/shm/mine && echo "has /dev/shm"`), fakemodel.Say("Done."))
	db := postgres(ns)
	db.Image, db.Env = "", []v1alpha1.NamedValue{{Name: "PGDATA", Value: "/var/lib/postgresql/data"}}
	db.Writable = append(db.Writable, "/var/lib/postgresql/data")
	run.Spec.Pod, run.Spec.Services = &v1alpha1.PodSettings{Image: postgresImage(ns)}, []v1alpha1.Service{db}
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the tool's output", run.ToolResults(), "42", "has /dev/shm")
}

func TestAServiceThatFailsToStartIsNamed(t *testing.T) {
	const password = "a-password-for-the-test"
	ns := namespaceFor(t, protocol.BackendLandlock)
	ns.Secret("db", map[string]string{"password": password})
	run, db := ns.NewRun(), postgres(ns)
	db.Command = []string{"sh", "-c", `echo "password $PASS"; exec postgres`}
	db.Env = append(db.Env, v1alpha1.NamedValue{Name: "PASS", ValueFrom: &v1alpha1.FileSource{SecretKeyRef: &v1alpha1.KeyReference{Name: "db", Key: "password"}}})
	run.Spec.Services = []v1alpha1.Service{db}
	run.Create()
	run.Expect(v1alpha1.ReasonSetupFailed, `service "db" exited with code`, "password ***", "postgresql.conf")
	if logs := ns.Kubectl("logs", run.Status.PodName, "--all-containers"); strings.Contains(logs, password) {
		t.Errorf("a log has the password:\n%s", logs)
	}
}

func TestAServiceWhoseImageIsMissingIsNamed(t *testing.T) {
	ns := framework.New(t)
	run, db := ns.NewRun(), postgres(ns)
	db.Image = "Not/A/Name"
	run.Spec.Services = []v1alpha1.Service{db}
	run.Create()
	run.Await("its end", run.Finished)
	expectText(t, "the message", run.Status.Message, "service-db", "InvalidImageName")
}

func TestAServiceWhoseContainerIsKilledIsNamedAndStartsAgain(t *testing.T) {
	ns := namespaceFor(t, protocol.BackendLandlock)
	run := ns.NewRun(fakemodel.Write("/work/sql.py", sql), fakemodel.Shell(query("select * from last_words")),
		fakemodel.Hold("held", fakemodel.Shell("while echo 'select 1' | python3 sql.py; do sleep 0.1; done")), fakemodel.Say("Done."))
	run.Spec.Services, run.Spec.Verify = []v1alpha1.Service{postgres(ns)}, &v1alpha1.Verify{Run: v1alpha1.Script(query("select 1"))}
	run.Create()
	run.AwaitHeld()
	run.Await("its container to show in the pod", func() bool { return run.Status.PodName != "" && run.Pod().Status.Phase == corev1.PodRunning })
	if err := ns.KillNamedContainer(run.Pod(), "service-db"); err != nil {
		t.Fatal(err)
	}
	run.Model.Release("held")
	run.Expect(v1alpha1.ReasonFinished, `Service "db" was killed with its container`, "last_words")
}
