package agentrun

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/phase"
	"github.com/agentrun-dev/agentrun/internal/apierror"
	"github.com/agentrun-dev/agentrun/internal/podspec"
	"github.com/agentrun-dev/agentrun/internal/podstatus"
	"github.com/agentrun-dev/agentrun/internal/refusal"
	"github.com/agentrun-dev/agentrun/internal/settings"
)

// messageRetry is the pause after a failure to pass messages on.
const messageRetry = 2 * time.Second

// passMessages gives a live pod the messages that it lacks, or puts in the status why it cannot have them. It returns when
// to try again, or zero. It returns no error, because a message must not hold up the run's status.
func (c podControl) passMessages(ctx context.Context, run *v1alpha1.AgentRun, pod *corev1.Pod, now time.Time) time.Time {
	messages := run.Spec.Messages
	given, takesMessages := podspec.MessageCount(pod)
	switch {
	case len(messages) <= given, run.Status.MessageRefusal != nil, settings.CheckMessages(run) != nil, podstatus.View{Pod: pod}.Dead():
		return time.Time{}
	case !takesMessages:
		phase.RefuseMessages(run, 1, "the run's pod was made by an earlier version of the operator, and takes no messages")
		return time.Time{}
	}

	// The cache drops the larger annotations, and may not show our last patch yet.
	var live corev1.Pod
	err := c.live.Get(ctx, client.ObjectKeyFromObject(pod), &live)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot read the pod", "pod", pod.Name)
		return now.Add(messageRetry)
	}
	given, _ = podspec.MessageCount(&live)
	if fitting := podspec.FittingMessages(&live, messages); len(fitting) > given {
		if err = c.annotateMessages(ctx, pod, fitting); err == nil {
			given = len(fitting)
		}
	}
	switch {
	case refusal.ForGood(err):
		phase.RefuseMessages(run, given+1, "the pod cannot take more messages: "+apierror.InWords(err))
	case err != nil:
		log.FromContext(ctx).Error(err, "Cannot pass messages to the pod", "pod", pod.Name)
		return now.Add(messageRetry)
	case given < len(messages):
		phase.RefuseMessages(run, given+1, "the pod's annotations, which also hold the prompt, cannot take more messages")
	}
	return time.Time{}
}

func (c podControl) annotateMessages(ctx context.Context, pod *corev1.Pod, messages []v1alpha1.Message) error {
	patch, _ := json.Marshal(metav1.PartialObjectMetadata{ // Every string can be encoded.
		ObjectMeta: metav1.ObjectMeta{UID: pod.UID, Annotations: podspec.MessageAnnotations(messages)},
	})
	err := c.patch(ctx, pod, string(patch))
	if err == nil {
		log.FromContext(ctx).Info("Messages passed to the pod", "pod", pod.Name, "messages", len(messages))
	}
	return err
}
