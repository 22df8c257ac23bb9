//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// TestSandboxConformance runs the suite of runner/internal/sandbox as the first process of a pod that is
// confined as a run's is. A second pod is the other host that the sandbox must not reach.
func TestSandboxConformance(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) {
			ns := namespaceFor(t, backend)
			pods := suitePods{ns, podOfARun(ns), ns.Serve("suite", suiteFiles(t)).URL}

			peer := pods.start("peer", "exec ./suite peer")
			ns.Await("the peer to listen", func() bool {
				log, _ := ns.TryKubectl("", "logs", peer.Name)
				return strings.HasPrefix(log, "ready") && ns.Exists(peer.Name, peer) && peer.Status.PodIP != ""
			})
			suite := pods.start("suite", `mkdir go; curl -fsS $FILES/go | tar -xC go; export PATH=$PATH:/tmp/go/bin CGO_ENABLED=0 GOCACHE=/tmp/go/pod-go-cache
				exec ./suite -test.v -test.run ^TestConformance -test.timeout 15m -termination-log /dev/termination-log \
					-backend `+string(backend)+" -peer "+peer.Status.PodIP)

			// On a busy machine the suite takes longer than Await allows.
			for suite.Status.Phase != corev1.PodSucceeded && suite.Status.Phase != corev1.PodFailed {
				time.Sleep(time.Second)
				if !ns.Exists(suite.Name, suite) {
					t.Fatal("the suite's pod is gone")
				}
			}
			log := ns.Kubectl("logs", suite.Name)
			if suite.Status.Phase != corev1.PodSucceeded || !strings.Contains(log, "--- PASS: TestConformanceAnotherHost/"+string(backend)) {
				t.Error(log)
			}
		})
	}
}

// suiteFiles serves the suite's program, and for its go test the Go toolchain and a cache with the packages that it imports.
func suiteFiles(t *testing.T) http.Handler {
	t.Helper()
	program, cache := filepath.Join(t.TempDir(), "suite"), filepath.Join(toolbox.Dir(), "..", "pod-go-cache")
	build := exec.CommandContext(t.Context(), "sh", "-ec",
		`go test -c -o "$0" ./runner/internal/sandbox; GOCACHE="$1" go build net testing testing/internal/testdeps`, program, cache)
	build.Dir, build.Env = framework.Root(t), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/suite", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, program) })
	mux.HandleFunc("/go", func(w http.ResponseWriter, r *http.Request) {
		pack := exec.CommandContext(r.Context(), "sh", "-c", `tar -ch --mode u+w --exclude src/cmd --exclude testdata --exclude '*_test.go' \
			-C "$(go env GOROOT)" bin/go pkg src go.env VERSION -C "$0/.." pod-go-cache`, cache)
		pack.Stdout = w
		if err := pack.Run(); err != nil {
			t.Errorf("packing the Go toolchain: %v", err)
		}
	})
	return mux
}

// podOfARun returns the pod that the operator makes in this namespace, without letting it start.
func podOfARun(ns *framework.Namespace) *corev1.Pod {
	run := ns.NewRun()
	run.Spec.Pod = &v1alpha1.PodSettings{NodeSelector: map[string]string{"agentrun.dev/no-such-node": "true"}}
	run.Create()
	run.Await("its pod", func() bool { return run.PodCount() > 0 && run.Status.PodName != "" })
	return run.Pod()
}

// suitePods starts pods with the image and the security settings of the model.
type suitePods struct {
	ns    *framework.Namespace
	model *corev1.Pod
	files string
}

func (s suitePods) start(name, script string) *corev1.Pod {
	runner := s.model.Spec.Containers[0]
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
		RestartPolicy:                corev1.RestartPolicyNever,
		ActiveDeadlineSeconds:        new(int64(20 * 60)),
		AutomountServiceAccountToken: new(false),
		SecurityContext:              s.model.Spec.SecurityContext,
		ImagePullSecrets:             s.model.Spec.ImagePullSecrets,
		Volumes:                      []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		Containers: []corev1.Container{{
			Name:            name,
			Image:           runner.Image,
			ImagePullPolicy: runner.ImagePullPolicy,
			SecurityContext: runner.SecurityContext,
			Command:         []string{"sh", "-ec", "cd /tmp; curl -fsSO $FILES/suite; chmod +x suite\n" + script},
			Env:             []corev1.EnvVar{{Name: "FILES", Value: s.files}, {Name: "HOME", Value: "/tmp"}},
			VolumeMounts:    []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
		}},
	}}
	s.ns.Create(pod)
	return pod
}
