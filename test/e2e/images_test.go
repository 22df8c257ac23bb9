//go:build e2e

package e2e

import (
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/podspec"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestAnImageOfOnesOwn(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		runtime v1alpha1.Runtime
		backend protocol.Backend
	}{
		{v1alpha1.RuntimeClaudeCode, protocol.BackendBubblewrap},
		{v1alpha1.RuntimeCodex, protocol.BackendBubblewrap},
		{v1alpha1.RuntimePi, protocol.BackendLandlock},
	} {
		t.Run(string(test.runtime), func(t *testing.T) {
			ns := namespaceFor(t, test.backend)
			run := ns.NewRun(fakemodel.Shell(`. /etc/os-release; echo "system=$ID git=$(command -v git)."`), fakemodel.Say("Done."))
			run.Use(test.runtime)
			run.Spec.Pod = &v1alpha1.PodSettings{Image: ns.PlainDebian()}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			run.ExpectSandbox(test.backend)
			run.ExpectUsage()
			expectText(t, "the tool's output", run.ToolResults(), "system=debian git=.")
			if pod := run.Pod(); ns.Local() && (!podspec.MountsRunnerImage(pod) || len(pod.Spec.InitContainers) > 0) {
				t.Errorf("the pod has the volumes %+v and the init containers %+v", pod.Spec.Volumes, pod.Spec.InitContainers)
			}
		})
	}
}

func TestAUserOfOnesOwnHasANameAndAHome(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, _ protocol.Backend) {
		const show = `node -p 'const user = os.userInfo(); user.username + " at " + user.homedir'; getent passwd nobody`
		for want, pod := range map[string]v1alpha1.PodSettings{
			"agent at /home/agent":      {Image: ns.PlainDebian()},
			"agent-1234 at /home/agent": {RunAsUser: new(int64(1234))},
		} {
			run := ns.NewRun(fakemodel.Shell(show), fakemodel.Say("Done."))
			run.Spec.Pod = &pod
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			expectText(t, "the accounts", run.ToolResults(), want, "nobody:x:65534")
		}
	})
}

// The work directory is an emptyDir, which belongs to root, and git distrusts another user's directory.
func TestGitWorksInTheWorkDirectory(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Shell("git init --quiet . && git status"), fakemodel.Say("Done."))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "git's output", run.ToolResults(), "No commits yet")
}
