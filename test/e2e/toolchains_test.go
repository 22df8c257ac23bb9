//go:build e2e

package e2e

import (
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/packageserver"
)

func TestPipAndNpmInTheRunnerImage(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) {
			ns := namespaceFor(t, backend)
			registry := ns.Serve("packages", packageserver.Handler())
			run := ns.NewRun(
				fakemodel.Shell(`python3 -m venv .venv && .venv/bin/pip install --trusted-host `+registry.Host+
					` --index-url `+registry.URL+`/pypi/simple/ greeting && echo "pip says $(.venv/bin/greet)"`),
				fakemodel.Shell(`npm install --registry `+registry.URL+`/npm/ greeting && echo "npm says $(node -p 'require("greeting")')"`),
				fakemodel.Say("Done."),
			)
			run.Spec.Network = &v1alpha1.Network{Mode: v1alpha1.NetworkCustom, AllowHosts: []string{registry.Address()}}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			run.ExpectSandbox(backend)
			expectText(t, "the tools' output", run.ToolResults(), "pip says hello", "npm says hello")
		})
	}
}
