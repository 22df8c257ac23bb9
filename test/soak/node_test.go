//go:build e2e

package soak

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// logLimit is the size at which a kubelet rotates a log by default.
const logLimit = 10 << 20

// node is the local cluster's node, seen from the machine.
type node struct {
	// script is hack/cluster, and state the directory that it keeps.
	script, state string
	// pid is the node's first process.
	pid string
	// cgroup holds the cgroups of all pods.
	cgroup string
}

func newNode(t *testing.T) *node {
	t.Helper()
	n := &node{script: filepath.Join(framework.Root(t), "hack", "cluster"), state: filepath.Join(toolbox.Dir(), "..", "cluster")}
	fields := func(name string) []string {
		content, err := os.ReadFile(filepath.Join(n.state, name))
		must(t, err)
		return strings.Fields(string(content))
	}
	n.pid = fields("pid")[0]
	for _, hierarchy := range fields("cgroups") {
		if _, err := os.Stat(filepath.Join(hierarchy, "kubepods", "pids.max")); err == nil {
			n.cgroup = filepath.Join(hierarchy, "kubepods")
			return n
		}
	}
	t.Fatal("the node has no cgroup for its pods")
	return nil
}

func (n *node) control(ctx context.Context, args ...string) error {
	return run(exec.CommandContext(ctx, n.script, args...))
}

// inMounts runs a program among the node's mounts.
func (n *node) inMounts(args ...string) error {
	return run(exec.Command("nsenter", append([]string{"--target", n.pid, "--mount", "--pid"}, args...)...))
}

// path returns the way to one of the node's paths from the machine.
func (n *node) path(inNode string) string { return filepath.Join("/proc", n.pid, "root", inNode) }

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return nil
}

// process is one in a pod's cgroup.
type process struct {
	pid  int
	name string
	// first is set for the first process of the pod's container.
	first bool
}

// isEntrypoint holds for the runner and the operator, once the container runtime has made way for them.
func (p process) isEntrypoint() bool { return p.first && strings.HasPrefix(p.name, "agentrun") }

func (p process) isAgent() bool { return slices.Contains([]string{"claude", "codex", "pi"}, p.name) }

// processes returns those of a pod's containers.
func (n *node) processes(pod *corev1.Pod) []process {
	var found []process
	// A pod's cgroup lies below that of its class, and both the soak's pods and the operator's have requests.
	lists, _ := filepath.Glob(filepath.Join(n.cgroup, "burstable", "pod"+string(pod.UID), "*", "cgroup.procs"))
	for _, list := range lists {
		// A container or a process may end at any time.
		pids, _ := os.ReadFile(list)
		for pid := range strings.FieldsSeq(string(pids)) {
			if status, err := os.ReadFile(filepath.Join("/proc", pid, "status")); err == nil {
				found = append(found, parseStatus(string(status)))
			}
		}
	}
	return found
}

func parseStatus(status string) process {
	var p process
	for line := range strings.Lines(status) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); key {
		case "Name":
			p.name = value
		case "NSpid":
			// Its number on the machine, in the node, in the container and perhaps in a sandbox.
			numbers := strings.Fields(value)
			p.pid, _ = strconv.Atoi(numbers[0])
			p.first = len(numbers) == 3 && numbers[2] == "1"
		}
	}
	return p
}

// kill sends SIGKILL to one chosen process of a pod, and reports whether there was one.
func (n *node) kill(pod *corev1.Pod, chosen func(process) bool) bool {
	processes := n.processes(pod)
	index := slices.IndexFunc(processes, chosen)
	if index < 0 {
		return false
	}
	// The handle is a pidfd. If the pod still has the process once that is open, its number was not reused.
	handle, err := os.FindProcess(processes[index].pid)
	if err != nil {
		return false
	}
	defer func() { _ = handle.Release() }()
	return slices.Contains(n.processes(pod), processes[index]) && handle.Kill() == nil
}

func (n *node) logDir(pod *corev1.Pod) string {
	return filepath.Join(n.state, "var-log", "pods", fmt.Sprintf("%s_%s_%s", pod.Namespace, pod.Name, pod.UID))
}

// logFiles returns the logs of a pod's containers, rotated ones too.
func (n *node) logFiles(pod *corev1.Pod) []string {
	files, _ := filepath.Glob(filepath.Join(n.logDir(pod), "*", "*.log*"))
	return files
}

// padLog appends lines that are no events to a run's log, in the container runtime's format.
func (n *node) padLog(pod *corev1.Pod) error {
	log, err := os.OpenFile(filepath.Join(n.logDir(pod), v1alpha1.ContainerName, "0.log"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	line := fmt.Appendf(nil, "%s stdout F %s\n", time.Now().UTC().Format(time.RFC3339Nano), strings.Repeat(".", 8<<10))
	_, err = log.Write(bytes.Repeat(line, logLimit/len(line)+1))
	return err
}
