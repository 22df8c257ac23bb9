package archive

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
	"github.com/agentrun-dev/agentrun/internal/podspec"
	"github.com/agentrun-dev/agentrun/internal/podstatus"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// pods tells how the runners' uploads have fared. A runner uploads after its end event, so its run may have ended first.
type pods struct {
	cached, live client.Reader
	uploading    waits.Waits[client.ObjectKey]
}

// uploadWait returns how much longer the latest attempt's runner may be uploading, or zero.
func (p pods) uploadWait(ctx context.Context, run *v1alpha1.AgentRun) (time.Duration, error) {
	attempt := run.Status.Attempt
	if _, reported := uploadOf(run, attempt); !reported {
		return 0, nil
	}
	pod := &corev1.Pod{}
	err := p.cached.Get(ctx, podKey(run, attempt), pod)
	if apierrors.IsNotFound(err) {
		err = p.live.Get(ctx, podKey(run, attempt), pod)
	}
	if client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("read the run's pod: %w", err)
	}
	if pod.UID != run.Status.PodUID || (podstatus.View{Pod: pod}).Dead() {
		return 0, nil
	}
	return p.uploading.Left(podKey(run, attempt), time.Now()), nil
}

// uploadError returns what an attempt's termination message says of a failed upload, or "" if that cannot be read.
func (p pods) uploadError(ctx context.Context, run *v1alpha1.AgentRun, upload v1alpha1.AttemptUpload) string {
	// The cache drops the status of a pod that has been released.
	pod := podstatus.View{Pod: &corev1.Pod{}}
	if p.live.Get(ctx, podKey(run, upload.Attempt), pod.Pod) != nil || pod.Runner().Terminated == nil {
		return ""
	}
	if report, _ := protocol.ParseReport(pod.Runner().Terminated.Message); report.Upload != nil && report.Upload.SHA256 == upload.SHA256 {
		return protocol.Cut(report.Upload.Error, protocol.MaxGapBytes)
	}
	return ""
}

func podKey(run *v1alpha1.AgentRun, attempt int32) client.ObjectKey {
	return client.ObjectKey{Namespace: run.Namespace, Name: podspec.Name(run, attempt)}
}

// runnerEnded passes a pod whose runner has just ended, or that has gone.
func runnerEnded() predicate.Predicate {
	dead := func(pod client.Object) bool { return podstatus.View{Pod: pod.(*corev1.Pod)}.Dead() }
	return predicate.Funcs{
		CreateFunc: func(creation event.CreateEvent) bool { return !creation.IsInInitialList && dead(creation.Object) },
		UpdateFunc: func(change event.UpdateEvent) bool { return !dead(change.ObjectOld) && dead(change.ObjectNew) },
	}
}
