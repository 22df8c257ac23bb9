//go:build e2e

// Package dist tries what make dist wrote, as its user would. Run it with make test-dist.
package dist

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

var programs = []string{"agentrun", "agentrun-operator", "kubectl-agentrun"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// download copies the release out of the checkout, checks its sums, and returns its directory and version.
func download(t *testing.T) (dir, version string) {
	t.Helper()
	dir = t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(framework.Root(t), "dist"))))
	checked := run(t, "env", "--chdir", dir, "sha256sum", "--check", "--strict", "SHA256SUMS")
	files, err := os.ReadDir(dir)
	must(t, err)
	for _, file := range files {
		if name := file.Name(); name != "SHA256SUMS" && !strings.Contains(checked, name+": OK") {
			t.Errorf("%s has no checksum", name)
		} else if chart, ok := strings.CutSuffix(name, ".tgz"); ok {
			version = strings.TrimPrefix(chart, "agentrun-")
		}
	}
	return dir, version
}

func TestRelease(t *testing.T) {
	dir, version := download(t)
	t.Run("programs", func(t *testing.T) { checkPrograms(t, dir, version) })

	t.Run("chart", func(t *testing.T) {
		ns := bareCluster(t, dir)
		ns.Shell("cd '" + dir + "' && helm install agentrun agentrun-*.tgz --namespace agentrun-system --create-namespace --wait")
		makeARun(t, ns, version)
	})
	t.Run("manifest", func(t *testing.T) {
		ns := bareCluster(t, dir)
		manifest := filepath.Join(dir, "agentrun-"+version+".yaml")
		t.Cleanup(func() {
			ns.Shell("kubectl delete --filename '" + manifest + "'; kubectl create namespace agentrun-system")
		})
		ns.Shell("kubectl apply --server-side --filename '" + manifest + "'; kubectl wait crds --all --for condition=Established")
		makeARun(t, ns, version)
		// Its pod has to lose its finalizer while there is an operator.
		ns.Kubectl("delete", "agentruns", "--all", "--cascade=foreground")
	})
}

func checkPrograms(t *testing.T, dir, version string) {
	t.Helper()
	for _, program := range programs {
		for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			path := filepath.Join(dir, program+"-"+version+"-linux-"+arch)
			file, err := elf.Open(path)
			must(t, err)
			dynamic := slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
			if file.Close(); dynamic || file.Machine != machine {
				t.Errorf("%s is for %v, and dynamic: %t", path, file.Machine, dynamic)
			}
			if arch == runtime.GOARCH {
				expectVersion(t, path, version)
			}
		}
	}
}

func expectVersion(t *testing.T, program, version string) {
	t.Helper()
	if output := run(t, program, "--version"); !strings.Contains(output, version) {
		t.Errorf("%s says %q, want the version %s", program, output, version)
	}
}

// bareCluster leaves the local cluster with nothing of agentrun but the release's images, until the test ends.
func bareCluster(t *testing.T, dir string) framework.Exclusive {
	t.Helper()
	ns := framework.Alone(t)
	if !ns.Local() {
		t.Fatal("images can be loaded into the local cluster only: unset CLUSTER")
	}
	ns.Shell("for archive in '" + dir + "'/*-image-*.tar; do '" + framework.Root(t) + `/hack/cluster' ctr images import --local - <"$archive"; done`)
	ns.Shell("kubectl delete agentruns --all --all-namespaces --cascade=foreground")
	ns.Uninstall()
	ns.Shell(`kubectl get crds -o name | grep '\.agentrun\.dev$' | xargs kubectl delete`)
	return ns
}

// makeARun has claude-code do a job, and checks that it did so with the release's runner.
func makeARun(t *testing.T, ns framework.Exclusive, version string) {
	t.Helper()
	job := ns.NewRun(fakemodel.Shell("echo $((6 * 7)); agentrun --version"), fakemodel.Say("It is 42."))
	ns.Apply(job.Manifest())
	job.Await("its end", job.Finished)
	job.ExpectUsage()
	job.ExpectSandbox(protocol.BackendBubblewrap)
	seen := job.ToolResults()
	if status := job.Status; status.Phase != v1alpha1.PhaseSucceeded || status.Result != "It is 42." || !strings.Contains(seen, "42") || !strings.Contains(seen, version) {
		t.Errorf("the run is %s (%s), with the result %q after %q", status.Reason, status.Message, status.Result, seen)
	}
}
