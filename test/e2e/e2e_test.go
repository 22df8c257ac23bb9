//go:build e2e

// Package e2e tests agentrun on a real cluster, with the real agent CLIs. Only the model is scripted.
// Run it with make test-e2e.
package e2e

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// endless is a command that keeps an agent busy until its run is ended.
const endless = "tail -f /dev/null"

var backends = []protocol.Backend{protocol.BackendBubblewrap, protocol.BackendLandlock}

func TestMain(m *testing.M) { framework.Main(m) }

// namespaceFor returns a namespace in which the chart's defaults lead to a back end.
func namespaceFor(t *testing.T, backend protocol.Backend) *framework.Namespace {
	t.Helper()
	ns := framework.New(t)
	if backend == protocol.BackendLandlock {
		ns.Restrict()
	}
	return ns
}

// busyRun returns a run that makes three model calls, and then stays in an endless command.
func busyRun(ns *framework.Namespace) *framework.Run {
	return ns.NewRun(fakemodel.Shell("echo one"), fakemodel.Shell("echo two"), fakemodel.Shell(endless))
}

func seconds(n int) *metav1.Duration {
	return &metav1.Duration{Duration: time.Duration(n) * time.Second}
}

func expectText(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q:\n%s", what, phrase, protocol.Cut(text, 4000))
		}
	}
}
