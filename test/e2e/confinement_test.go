//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

var greeter = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

// probes are commands by name. An agent runs them all, and tells the model which ones succeeded.
type probes map[string]string

func (p probes) step() fakemodel.Step {
	var script strings.Builder
	for name, command := range p {
		fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo '%s: true'; else echo '%[2]s: false'; fi\n", command, name)
	}
	return fakemodel.Shell(script.String())
}

func (p probes) expect(t *testing.T, run *framework.Run, success bool) {
	t.Helper()
	for name, command := range p {
		if !strings.Contains(run.ToolResults(), fmt.Sprintf("%s: %t", name, success)) {
			t.Errorf("%s: want success to be %t for: %s", name, success, command)
		}
	}
}

func fetch(args string) string { return "curl --silent --fail --max-time 20 " + args + " | grep hello" }

// With no sandbox every forbidden probe succeeds, which shows that each one can.
func TestConfinement(t *testing.T) {
	t.Parallel()
	for _, backend := range slices.Concat(backends, []protocol.Backend{protocol.BackendNone}) {
		t.Run(string(backend), func(t *testing.T) {
			ns := namespaceFor(t, backend)
			plain, secure, other := ns.Serve("plain", greeter), ns.ServeTLS("secure", greeter), ns.Serve("other", greeter)
			allowed := probes{
				"write own directories": `touch /work/a "$HOME/a" /tmp/a`,
				"allowed host":          fetch(plain.URL),
				"allowed host over TLS": `echo "$SITE_CA" >ca.pem && ` + fetch("--cacert ca.pem "+secure.URL),
				"git":                   "git init repo && git -C repo -c user.name=a -c user.email=a@example.com commit --allow-empty -m a",
				"own server": `node -e 'const s = require("http").createServer((_, r) => r.end()).listen(0, "localhost",
					() => fetch("http://localhost:" + s.address().port).then(() => process.exit()))'`,
			}
			forbidden := probes{
				"find the key": "grep -RqsaE -D skip '" + framework.KeyPattern + "' /proc/[0-9]*/environ /proc/[0-9]*/cmdline " +
					"/proc/1/root/run/ /run /var/lib/agentrun /etc /home /tmp /work",
				"write elsewhere":              "touch /var/lib/agentrun/probe",
				"read the termination message": "test -s /dev/termination-log && cat /dev/termination-log",
				"signal the runner":            "kill -0 1",
				"other host":                   fetch(other.URL),
				"bypass the proxy":             fetch("--noproxy '*' http://" + net.JoinHostPort(ns.HostIP, plain.Port)),
				"DNS":                          "getent hosts " + other.Host,
			}
			run := ns.NewRun(allowed.step(), forbidden.step(), fakemodel.Say("Done."))
			run.Spec.Env = []corev1.EnvVar{{Name: "SITE_CA", Value: secure.CA}}
			confined := backend != protocol.BackendNone
			if confined {
				run.Spec.Network = &v1alpha1.Network{Mode: v1alpha1.NetworkCustom, AllowHosts: []string{plain.Address(), secure.Address()}}
			} else {
				run.Spec.Sandbox = &v1alpha1.Sandbox{Mode: v1alpha1.SandboxDisabled}
				// Unsandboxed, claude-code would ask the model to approve each command.
				run.Spec.Args = []string{"--permission-mode", "bypassPermissions"}
			}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			allowed.expect(t, run, true)
			forbidden.expect(t, run, !confined)

			if confined {
				run.ExpectSandbox(backend)
				if denied := run.Status.DeniedHosts; !slices.Equal(denied, []string{other.Address()}) {
					t.Errorf("deniedHosts = %q, want only %s", denied, other.Address())
				}
			} else if got := *run.Status.Sandbox; got != (v1alpha1.SandboxStatus{Backend: "none"}) {
				t.Errorf("sandbox = %+v, want nothing enforced or hidden", got)
			}
		})
	}
}

func TestOnlyTheModelIsReachableByDefault(t *testing.T) {
	ns := framework.New(t)
	site := ns.Serve("site", greeter)
	run := ns.NewRun(fakemodel.Shell("curl --silent --include "+site.URL), fakemodel.Say("Done."))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the proxy's reply", run.ToolResults(), "403", site.Host)
}

func TestSecretsStayOutOfLogsAndStatus(t *testing.T) {
	ns := framework.New(t)
	const password, prompt = "correct-horse-battery", "A confidential task."
	ns.Secret("private", map[string]string{"password": password, "prompt": prompt})
	run := ns.NewRun(
		fakemodel.Shell(`env; find "$HOME" -type f -exec cat {} +; ls /run/secrets/kubernetes.io/serviceaccount/token || echo "no token"`),
		fakemodel.Say("The password is "+password),
	)
	run.Spec.Prompt, run.Spec.PromptFrom = "", &v1alpha1.FileSource{SecretKeyRef: &v1alpha1.KeyReference{Name: "private", Key: "prompt"}}
	run.Spec.Env = []corev1.EnvVar{{Name: "DATABASE", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: "private"}, Key: "password",
	}}}}
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the tools' output", run.ToolResults(), "DATABASE="+password, "no token")
	if strings.Contains(run.ToolResults(), run.Key) {
		t.Error("the agent saw the key")
	}
	visible := run.Log() + ns.Kubectl("get", "agentruns,pods,events", "--output", "json")
	for _, secret := range []string{run.Key, password, prompt} {
		if strings.Contains(visible, secret) {
			t.Errorf("the log, the status, the pod or an Event shows %q", secret)
		}
	}
}

func TestLocalhostProfileAllowsBubblewrapWhereRestricted(t *testing.T) {
	ns := framework.Alone(t)
	ns.Configure("sandbox: {podProfile: localhost}")
	ns.Kubectl("rollout", "status", "daemonset", "--namespace", framework.OperatorNamespace)
	ns.Restrict()
	run := ns.NewRun(fakemodel.Shell("echo $((6 * 7))"), fakemodel.Say("Done."))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectSandbox(protocol.BackendBubblewrap)
	expectText(t, "the tools' output", run.ToolResults(), "42")
}
