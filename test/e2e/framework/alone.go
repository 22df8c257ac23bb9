package framework

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// The chart's release, as make deploy installs it.
const (
	OperatorNamespace  = "agentrun-system"
	release            = "agentrun"
	operatorDeployment = "deployment/" + release + "-operator"
	operatorSelector   = "app.kubernetes.io/component=operator,app.kubernetes.io/instance=" + release
)

// Exclusive is the namespace of a test that has the cluster to itself. What it disturbs is put back when it ends.
type Exclusive struct{ *Namespace }

// Alone waits until no other test or deployment on this machine uses the cluster, and keeps them out.
func Alone(t testing.TB) Exclusive {
	t.Helper()
	ownCluster(t)
	return Exclusive{newNamespace(t)}
}

func (x Exclusive) operator(args ...string) {
	x.t.Helper()
	x.Kubectl(append(args, "--namespace", OperatorNamespace)...)
}

func (x Exclusive) awaitOperatorPods(count int) {
	x.t.Helper()
	x.operator("rollout", "status", operatorDeployment)
	x.Await("the operator's pods", func() bool { return x.operatorPods() == count })
}

func (x Exclusive) operatorPods() int {
	x.t.Helper()
	pods, err := x.Clientset.CoreV1().Pods(OperatorNamespace).List(context.Background(), metav1.ListOptions{LabelSelector: operatorSelector})
	must(x.t, err)
	return len(pods.Items)
}

// KillOperator ends the operator with no time to finish its work. Its Deployment starts another.
func (x Exclusive) KillOperator() {
	x.t.Helper()
	x.operator("delete", "pods", "--selector", operatorSelector, "--force", "--grace-period", "0")
}

// StopOperator returns once the operator is gone, with a function that starts it again.
func (x Exclusive) StopOperator() (start func()) {
	x.t.Helper()
	start = func() {
		x.t.Helper()
		x.operator("scale", operatorDeployment, "--replicas", "1")
		x.awaitOperatorPods(1)
	}
	x.t.Cleanup(start)
	x.operator("scale", operatorDeployment, "--replicas", "0")
	x.awaitOperatorPods(0)
	return start
}

// Restart kills a daemon of the local cluster, such as apiserver or kubelet, and returns once it is back.
func (x Exclusive) Restart(daemon string) {
	x.t.Helper()
	if !x.Local() {
		x.t.Fatalf("only the local cluster's %s can be restarted", daemon)
	}
	x.run("", filepath.Join(Root(x.t), "hack", "cluster"), "restart", daemon)
}

// Local reports whether this is the cluster of hack/cluster.
func (c *Cluster) Local() bool {
	used, errUsed := os.Stat(c.Kubeconfig)
	local, errLocal := os.Stat(filepath.Join(toolbox.Dir(), "..", "cluster", "admin.conf"))
	return errUsed == nil && errLocal == nil && os.SameFile(used, local)
}

// PlainDebian names an image with no Node.js, git, bubblewrap or certificates.
func (c *Cluster) PlainDebian() string {
	if c.Local() {
		return "localhost/agentrun-base-debian:bookworm"
	}
	return "debian:bookworm-slim"
}

// EmptyImage names an image with no shell and no C library.
func (c *Cluster) EmptyImage() string {
	if c.Local() {
		return "localhost/agentrun-pause:1"
	}
	return "rancher/mirrored-pause:3.6"
}
