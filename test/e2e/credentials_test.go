//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakecloud"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/forgetest"
	"github.com/agentrun-dev/agentrun/test/internet"
)

// seek searches the agent's variables, the processes and the files that the run was given or has made.
func seek(pattern string) fakemodel.Step {
	return fakemodel.Shell(`{ env; cat /proc/*/environ /proc/*/cmdline; grep -rahE '` + pattern + `' /run /var/run /var/lib/agentrun /etc /tmp "$TMPDIR" ~ .; } 2>/dev/null |
grep -aoE '` + pattern + `' | sort -u | sed 's/^/found /'; echo searched`)
}

// behindProxy has the cluster's runs reach the test's own internet, and nothing else outside.
func behindProxy(t *testing.T, cluster framework.Exclusive) *internet.Internet {
	t.Helper()
	outside := internet.Start(t, cluster.HostIP)
	cluster.Configure(fmt.Sprintf("{proxy: {httpsProxy: %q}, caBundle: %q}", outside.ProxyURL, outside.Authority))
	return outside
}

func TestNpmUsesAPrivateRegistryWithoutItsToken(t *testing.T) {
	const registry = "https://gitea.test/api/packages/" + forgetest.PackageOwner + "/npm/"
	cluster := framework.Alone(t)
	ns, gitea := cluster.Namespace, forgetest.StartGitea(t)
	behindProxy(t, cluster).Serve("gitea.test", gitea.Handler())
	token := gitea.PrivatePackages(t)
	ns.Secret("npm", map[string]string{"token": token + "\n"})
	publish := func(name string) string {
		return `mkdir "$TMPDIR/` + name + `" && cd "$TMPDIR/` + name + `" && echo 'module.exports = "` + name + ` works"' >index.js &&
echo '{"name":"@team/` + name + `","version":"1.0.0"}' >package.json && npm publish --` + strings.TrimPrefix(registry, "https:") + `:_authToken=none; cd "$OLDPWD"` + "\n"
	}
	newRun := func(methods []string, steps ...fakemodel.Step) *framework.Run {
		run := ns.NewRun(append(steps, fakemodel.Say("Done."))...)
		run.Spec.Env = []corev1.EnvVar{{Name: "npm_config_registry", Value: registry}, {Name: "npm_config_audit", Value: "false"}}
		run.Spec.Network = &v1alpha1.Network{Mode: v1alpha1.NetworkModelOnly, Routes: []v1alpha1.Route{
			{URL: registry, Methods: methods, BearerToken: &v1alpha1.KeyReference{Name: "npm", Key: "token"}},
		}}
		return run
	}
	// This shows that the token could publish, and fills the registry.
	publisher := newRun([]string{"GET", "PUT"}, fakemodel.Shell(publish("first")+publish("second")))
	publisher.Create()
	publisher.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the tools' output", publisher.ToolResults(), "+ @team/first@1.0.0", "+ @team/second@1.0.0")

	// The pattern matches the token, and is not part of it.
	run := newRun(nil, fakemodel.Shell(`npm install @team/second && node -p 'require("@team/first") + ", " + require("@team/second")'`),
		fakemodel.Shell(publish("third")), fakemodel.Shell(`curl -sSi `+registry+`@team%2Ffirst; curl -sS https://gitea.test/api/v1/user`),
		seek(token[:8]+"[0-9a-f]{32}"))
	run.Spec.Setup = &v1alpha1.Setup{Run: "npm install @team/first"}
	stranger := newRun(nil, fakemodel.Shell("npm install @team/first"))
	stranger.Spec.Network.Routes[0].BearerToken = nil
	run.Create()
	stranger.Create()

	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the tools' output", run.ToolResults(), "first works, second works", "npm error code E403", "GET /api/v1/user is outside", "searched")
	if seen := run.ToolResults() + run.Log() + ns.Kubectl("get", "agentrun,pod", "--output=yaml"); strings.Contains(seen, token) || strings.Contains(run.ToolResults(), "found "+token[:8]) {
		t.Errorf("the token has leaked:\n%s", run.ToolResults())
	}
	var refused []string
	for _, event := range framework.Events[*protocol.Network](run) {
		refused = append(refused, event.Request)
	}
	expectText(t, "the refused requests", strings.Join(refused, "\n"), "PUT /api/packages/"+forgetest.PackageOwner+"/npm/@team%2fthird")
	expectText(t, "the denied hosts", strings.Join(run.Status.DeniedHosts, " "), "gitea.test:443")
	stranger.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the output with no token", stranger.ToolResults(), "E401")
}

func TestWorkloadIdentityAtEachCloud(t *testing.T) {
	cluster := framework.Alone(t)
	ns, outside := cluster.Namespace, behindProxy(t, cluster)
	azure := v1alpha1.Credentials{Endpoint: fakecloud.AzureEndpoint, Azure: &v1alpha1.Azure{TenantID: fakecloud.AzureTenant, ClientID: fakecloud.AzureClient}}
	const secrets = fakecloud.SecretPattern + "|eyJhbGciOiJSUzI1Ni[A-Za-z0-9_-]+[.]"
	for _, c := range []struct {
		runtime     v1alpha1.Runtime
		credentials v1alpha1.Credentials
	}{
		{v1alpha1.RuntimeClaudeCode, v1alpha1.Credentials{Bedrock: &v1alpha1.Bedrock{Region: fakecloud.AWSRegion, RoleARN: fakecloud.AWSRole}}},
		{v1alpha1.RuntimeClaudeCode, v1alpha1.Credentials{Vertex: &v1alpha1.Vertex{
			Project: fakecloud.GoogleProject, Region: "global", WorkloadIdentityProvider: fakecloud.GoogleProvider,
		}}},
		{v1alpha1.RuntimeClaudeCode, azure},
		{v1alpha1.RuntimeCodex, azure},
	} {
		run, untrusted := ns.NewRun(seek(secrets), fakemodel.Say("Done.")), ns.NewRun()
		cloud := fakecloud.Start(t, outside, ns.Model, run.Key)
		for _, each := range []*framework.Run{run, untrusted} {
			ns.Kubectl("delete", "secret", each.Name)
			each.Spec.Runtime, each.Spec.Credentials = c.runtime, &c.credentials
		}
		keys := ns.Kubectl("get", "--raw", "/openid/v1/jwks")
		cloud.TrustCluster(keys, ns.Name, "another")
		untrusted.Create()
		untrusted.Expect(v1alpha1.ReasonRejected, "gave no credential", "invalid subject", "the pod's service account")

		cloud.TrustCluster(keys, ns.Name, "default")
		run.Create()
		run.Expect(v1alpha1.ReasonFinished)
		run.ExpectUsage()
		expectText(t, "the tools' output", run.ToolResults(), "searched")
		if leaked := regexp.MustCompile(secrets).FindString(run.ToolResults() + run.Log()); leaked != "" || !framework.Events[*protocol.Start](run)[0].CredentialsHidden {
			t.Errorf("%s: the credential is not hidden: %q", c.credentials.IdentityField(), leaked)
		}
	}
}

func TestARunningAgentGetsARotatedKey(t *testing.T) {
	ns := framework.New(t)
	run, rotated := ns.NewRun(fakemodel.Hold("rotated", fakemodel.Shell("true"))), ns.NewRun(fakemodel.Say("With the new key."))
	run.Create()
	run.AwaitHeld()
	pod := run.Pod().Name
	ns.Kubectl("patch", "secret", run.Name, fmt.Sprintf(`--patch={"stringData":{"api-key":%q}}`, rotated.Key))
	ns.Await("the kubelet to deliver the key", func() bool {
		// A change to the pod spares the wait for the kubelet's next round.
		ns.Kubectl("annotate", "pod", pod, "--overwrite", "nudge="+rand.Text())
		return strings.Contains(ns.Kubectl("exec", pod, "--", "cat", "/run/agentrun/api-key"), rotated.Key)
	})
	run.Model.Release("rotated")
	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the result", run.Status.Result, "With the new key.")
}
