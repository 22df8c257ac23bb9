//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// geminiImage names the image that hack/image builds of Debian and Gemini CLI. Its Node.js is the runner's.
func geminiImage(t *testing.T, ns *framework.Namespace) string {
	t.Helper()
	if !ns.Local() {
		t.Fatal("this test needs the local cluster, which has an image with Gemini CLI: run make deploy without CLUSTER")
	}
	pinned, err := exec.Command(filepath.Join(framework.Root(t), "hack", "install-clis"), "--list", "gemini").Output()
	if err != nil {
		t.Fatal(err)
	}
	return "localhost/agentrun-gemini:" + strings.TrimPrefix(strings.TrimSpace(string(pinned)), "@google/gemini-cli@")
}

// useOwnAgent gives a run Gemini CLI from that image, by the runtime acp and with no help from its preset.
func useOwnAgent(t *testing.T, ns *framework.Namespace, run *framework.Run) {
	t.Helper()
	run.Spec.Runtime = v1alpha1.RuntimeACP
	run.Spec.ACP = &v1alpha1.ACP{
		Command:  []string{"gemini", "--acp", "--skip-trust", "--model", "gemini-3.1-pro-preview"},
		Protocol: v1alpha1.ProtocolGemini, StateVariable: "GEMINI_CLI_HOME",
	}
	run.Spec.Env = []corev1.EnvVar{{Name: "METADATA_SERVER_DETECTION", Value: "none"}}
	run.Spec.Pod = &v1alpha1.PodSettings{Image: geminiImage(t, ns)}
}

func TestAnImageBringsItsOwnAgent(t *testing.T) {
	t.Parallel()
	onEachBackend(t, func(t *testing.T, ns *framework.Namespace, backend protocol.Backend) {
		run := ns.NewRun(fakemodel.Say("Nothing to do."), fakemodel.Shell("touch mended; command -v gemini"), fakemodel.Say("Mended."))
		useOwnAgent(t, ns, run)
		run.Spec.Verify = &v1alpha1.Verify{Run: "test -e mended"}
		run.Create()

		run.Expect(v1alpha1.ReasonFinished)
		run.ExpectSandbox(backend)
		run.ExpectUsage()
		expectText(t, "the result", run.Status.Result, "Mended.")
		expectText(t, "the tool's output", run.ToolResults(), "/usr/local/bin/gemini")
		expectText(t, "the second round's conversation", strings.Join(run.Model.Calls().Last().Assistant, "\n"), "Nothing to do.")
	})
}
