package budget

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/phase"
	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
	"github.com/agentrun-dev/agentrun/internal/convert"
	"github.com/agentrun-dev/agentrun/internal/podspec"
	"github.com/agentrun-dev/agentrun/internal/podstatus"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const (
	// evidenceLag is the wait for a deleted run's last status, and for a pod that was being made as it went.
	evidenceLag = 3 * time.Second
	// evidenceLife is how long what is known of a deleted run is kept for a budget that cannot be written.
	evidenceLife = time.Hour
)

// deletedRuns works out what deleted runs cost. A run needs no finalizer for that: its pod has one, which stays until
// the run is charged, and the pod's termination message has the usage.
type deletedRuns struct {
	cache, live client.Reader
	// last holds each run's last status by its UID.
	last   *cache.Expiring
	missed waits.Waits[types.UID]
}

func (d deletedRuns) remember(run *v1alpha1.AgentRun) {
	status := &run.Status
	d.last.Set(run.UID, &v1alpha1.AgentRunStatus{Phase: status.Phase, Attempt: max(status.Attempt, 1), PodUID: status.PodUID, Budget: status.Budget}, evidenceLife)
}

// charge returns what the run of a reservation cost or, if that is not known yet, when to ask again.
func (d deletedRuns) charge(ctx context.Context, namespace string, reservation v1alpha1.Reservation, now time.Time) (protocol.USD, time.Time, error) {
	run := &v1alpha1.AgentRun{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: reservation.Run, UID: reservation.UID}}
	last, seen := d.last.Get(run.UID)
	if seen {
		run.Status = *last.(*v1alpha1.AgentRunStatus)
	}
	if run.Finished() {
		return phase.Charged(run), time.Time{}, nil
	}

	limit := convert.USD(reservation.CostUSD)
	pod, err := findPod(ctx, d.cache, run)
	if err != nil {
		return 0, time.Time{}, err
	} else if pod == nil {
		if left := d.missed.Left(run.UID, now); left > 0 {
			return 0, now.Add(left), nil
		}
		if pod, err = findPod(ctx, d.live, run); err != nil {
			return 0, time.Time{}, err
		}
	}
	switch {
	case pod != nil:
		charge, due := phase.ChargeDeleted(run, podstatus.View{Pod: pod}, limit, now)
		return charge, due, nil
	case seen && run.Status.PodUID == "":
		return phase.Charged(run), time.Time{}, nil // This attempt never had a pod.
	default:
		return limit, time.Time{}, nil
	}
}

// findPod returns the pod of a run's latest known attempt, or nil. One that has been released was followed by another.
func findPod(ctx context.Context, reader client.Reader, run *v1alpha1.AgentRun) (*corev1.Pod, error) {
	pod, name := &corev1.Pod{}, podspec.Name(run, max(run.Status.Attempt, 1))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: name}, pod); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("read pod %s of a deleted run: %w", name, err)
	}
	if pod.Labels[v1alpha1.LabelRunUID] != string(run.UID) || !controllerutil.ContainsFinalizer(pod, v1alpha1.FinalizerOutcome) {
		return nil, nil
	}
	return pod, nil
}
