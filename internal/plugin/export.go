package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/podspec"
	"github.com/agentrun-dev/agentrun/internal/podstatus"
)

// errFilesGone means that a run has neither a live pod nor a workspace.
var errFilesGone = errors.New("its files went with its pod, as it had no workspace: create an AgentWorkspace for later runs")

// errNeedsPod means that a run's files are on its workspace, and that no pod may be started to read them.
var errNeedsPod = errors.New("reading the workspace takes a pod")

// podPolicy says whether a read may start a reader pod.
type podPolicy bool

const (
	mayStartPod podPolicy = true
	startNoPod  podPolicy = false
)

// site is a container that can reach a run's files, and the command that exports them there.
type site struct {
	pod, container string
	command        []string
}

// export runs `agentrun export` with some options, and gives its output to consume. It runs in a live run's
// own pod, and otherwise in a reader pod on the run's workspace.
func export(ctx context.Context, c *cluster, run *v1alpha1.AgentRun, policy podPolicy, consume func(io.Reader) error, options ...string) error {
	own, err := c.ownPod(ctx, run)
	if err != nil {
		return err
	}
	var at site
	switch {
	case own != nil && podstatus.View{Pod: own}.Runner().Running != nil:
		if at, err = liveSite(own); err != nil {
			return err
		}
	case run.Status.StartTime == nil, run.Status.Reason == v1alpha1.ReasonRejected && run.Status.Attempt <= 1:
		return fmt.Errorf("the agent of %s has not started (%s)", run.Name, describeWait(run))
	case run.Status.Workspace == nil && !run.Finished():
		return fmt.Errorf("the pod of %s is not running just now: try again", run.Name)
	case run.Status.Workspace == nil:
		return fmt.Errorf("%s has ended, and %w", run.Name, errFilesGone)
	case policy == startNoPod:
		return errNeedsPod
	default:
		reader, err := createReader(ctx, c, run)
		if err != nil {
			return err
		}
		defer cleanUp(ctx, c, reader)
		if err := awaitReader(ctx, c, reader); err != nil {
			return err
		}
		at = site{reader.Name, readerContainer, []string{"agentrun", "export", "--workspace", podspec.WorkspaceDir, "--task-id", string(run.UID)}}
	}
	at.command = append(at.command, options...)
	return execAt(ctx, c, at, consume)
}

// ownPod returns the pod of a run that has not ended, or nil.
func (c *cluster) ownPod(ctx context.Context, run *v1alpha1.AgentRun) (*corev1.Pod, error) {
	if run.Finished() || podOf(run) == "" {
		return nil, nil
	}
	own := &corev1.Pod{}
	if err := c.api.Get(ctx, c.key(podOf(run)), own); err != nil || own.UID != run.Status.PodUID {
		return nil, client.IgnoreNotFound(err)
	}
	return own, nil
}

// liveSite has the runner's program read the runner's spec: "run --spec FILE" becomes "export --spec FILE".
func liveSite(own *corev1.Pod) (site, error) {
	for _, container := range own.Spec.Containers {
		if container.Name == v1alpha1.ContainerName && len(container.Args) > 0 {
			return site{own.Name, container.Name, slices.Concat(container.Command, []string{"export"}, container.Args[1:])}, nil
		}
	}
	return site{}, fmt.Errorf("the pod %s has no runner", own.Name)
}

// execAt runs a command, passes on what it says, and gives its output to consume.
func execAt(ctx context.Context, c *cluster, at site, consume func(io.Reader) error) error {
	executor, err := c.newExecutor(at)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	output, stdout := io.Pipe()
	defer output.Close()
	stderr, ended := &firstBytes{}, make(chan error, 1)
	go func() {
		err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: stdout, Stderr: stderr})
		ended <- err
		stdout.CloseWithError(err)
	}()
	if err = consume(output); err == nil {
		_, err = io.Copy(io.Discard, output)
	}
	select {
	case failed := <-ended:
		if failed != nil {
			err = failed
		}
	default:
		return err // The error is consume's, and the command is still writing.
	}

	said := strings.TrimSpace(strings.ReplaceAll("\n"+string(stderr.text), "\nagentrun: ", " "))
	switch _, exited := errors.AsType[exec.CodeExitError](err); {
	case exited && said != "":
		return errors.New(said)
	case exited:
		return fmt.Errorf("the pod %s ended while it was read (%w): try again", at.pod, err)
	case err != nil && strings.Contains(err.Error(), `resource "pods/exec"`): // The executors keep only a refusal's text.
		return fmt.Errorf("%w. A run's files are read by way of exec, so this needs the edit role", err)
	case said != "":
		c.say("%s", said)
	}
	return err
}

// newExecutor speaks WebSocket, or SPDY to a server or a proxy that cannot, as kubectl exec does.
func (c *cluster) newExecutor(at site) (remotecommand.Executor, error) {
	url := c.core.RESTClient().Post().Namespace(c.namespace).Resource("pods").Name(at.pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: at.container, Command: at.command, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	websocket, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, url.String())
	if err != nil {
		return nil, err
	}
	spdy, err := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, url)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ text []byte }

func (f *firstBytes) Write(data []byte) (int, error) {
	const limit = 8 << 10
	f.text = append(f.text, data[:min(len(data), limit-len(f.text))]...)
	return len(data), nil
}
