package framework

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// Root returns the repository's directory.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the tests run outside the repository")
	return ""
}

// Command returns a program that is set up for the cluster and has the pinned tools first on its PATH.
func (ns *Namespace) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+ns.Kubeconfig, "PATH="+toolbox.Dir()+":"+os.Getenv("PATH"))
	return cmd
}

func (ns *Namespace) try(stdin, program string, args ...string) (string, error) {
	// The test's own context has ended by the time that its clean-up runs.
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	cmd := ns.Command(ctx, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (ns *Namespace) run(stdin, program string, args ...string) string {
	ns.t.Helper()
	output, err := ns.try(stdin, program, args...)
	if err != nil {
		ns.t.Fatalf("%s %s: %v\n%s", filepath.Base(program), strings.Join(args, " "), err, output)
	}
	return output
}

// TryKubectl runs kubectl in the namespace, and returns both of its outputs and its failure.
func (ns *Namespace) TryKubectl(stdin string, args ...string) (string, error) {
	return ns.try(stdin, toolbox.Path(ns.t, "kubectl"), append([]string{"--namespace", ns.Name}, args...)...)
}

// Kubectl runs kubectl in the namespace, and returns both of its outputs.
func (ns *Namespace) Kubectl(args ...string) string {
	ns.t.Helper()
	return ns.run("", toolbox.Path(ns.t, "kubectl"), append([]string{"--namespace", ns.Name}, args...)...)
}

// Apply applies a manifest with kubectl.
func (ns *Namespace) Apply(manifest string) string {
	ns.t.Helper()
	return ns.run(manifest, toolbox.Path(ns.t, "kubectl"), "--namespace", ns.Name, "apply", "--filename", "-")
}
