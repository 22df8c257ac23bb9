//go:build e2e

package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentrun-dev/agentrun/test/e2e/framework"
)

// workspaceName is not the default's, so that only the runs which name it are on it.
const workspaceName = "small"

const workspaceManifest = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  capacity: {storage: 256Mi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: %[1]s, name: %[2]s}
  hostPath: {path: %[3]s, type: Directory}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[2]s}
spec:
  storageClassName: ""
  volumeName: %[1]s
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 256Mi}}
---
apiVersion: agentrun.dev/v1alpha1
kind: AgentWorkspace
metadata: {name: %[2]s}
spec:
  storage: {claimName: %[2]s}
`

// volume is the workspace's: a small tmpfs in the node.
type volume struct {
	// dir is its path from the machine.
	dir       string
	shortages periods
}

func newWorkspace(t *testing.T, ns *framework.Namespace, n *node) *volume {
	t.Helper()
	inNode := "/run/" + ns.Name
	must(t, n.inMounts("mount", "--mkdir", "--types", "tmpfs", "--options", "size=256m,mode=777", "soak", inNode))
	t.Cleanup(func() {
		must(t, errors.Join(n.inMounts("umount", "--lazy", inNode), n.inMounts("rmdir", inNode)))
		must(t, ns.Client.Delete(context.Background(), &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: ns.Name}}))
	})
	ns.Apply(fmt.Sprintf(workspaceManifest, ns.Name, workspaceName, inNode))
	ns.Kubectl("wait", "persistentvolumeclaim", workspaceName, "--for", "jsonpath={.status.phase}=Bound", "--timeout", framework.Patience.String())
	return &volume{dir: n.path(inNode)}
}

// whileFull takes all free space for as long as during runs.
func (v *volume) whileFull(during func() error) error {
	from := time.Now()
	ballast, err := os.Create(filepath.Join(v.dir, "ballast"))
	if err != nil {
		return err
	}
	defer func() {
		_ = os.Remove(ballast.Name())
		ballast.Close()
		v.shortages.addSince(from)
	}()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	return during()
}

// wasFull reports whether the volume was full at some time between two others.
func (v *volume) wasFull(from, to time.Time) bool { return v.shortages.overlaps(from, to) }

// readWork returns what the agent wrote in a run's checkout, or "".
func (v *volume) readWork(tr *trial) string {
	content, _ := os.ReadFile(filepath.Join(v.dir, "runs", string(tr.UID), "work", workFile))
	return strings.TrimSpace(string(content))
}
