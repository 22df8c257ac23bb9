package podspec

import (
	"encoding/json"
	"maps"
	"path"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/settings"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// MessageAnnotations returns the annotations that give a pod these messages. The kubelet passes a change on to the runner.
func MessageAnnotations(messages []v1alpha1.Message) map[string]string {
	list := make([]protocol.UserMessage, len(messages))
	for i, message := range messages {
		list[i] = protocol.UserMessage{Number: i + 1, Text: message.Text}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(list) // Every string can be encoded.
	return map[string]string{v1alpha1.AnnotationMessages: strings.TrimSpace(text.String()), v1alpha1.AnnotationMessageCount: strconv.Itoa(len(list))}
}

// MessageCount returns how many messages a pod has been given, and whether it takes any.
func MessageCount(pod *corev1.Pod) (count int, takesMessages bool) {
	count, err := strconv.Atoi(pod.Annotations[v1alpha1.AnnotationMessageCount])
	return max(count, 0), err == nil
}

// addMessagesToSpec puts the messages among the runner's own inputs, which no step can read or write.
func addMessagesToSpec(spec *protocol.Spec, run *v1alpha1.AgentRun, needs *runnerInputs) {
	file := needs.textFile(path.Base(v1alpha1.AnnotationMessages), "the pod's annotation "+v1alpha1.AnnotationMessages, "")
	spec.Pod.Messages = &protocol.Messages{File: file, Delivered: int(run.Status.MessagesDelivered)}
}

// addMessages gives a new pod as many of the run's messages as are allowed and fit. They never keep a pod from being made.
func addMessages(pod *corev1.Pod, run *v1alpha1.AgentRun) {
	var messages []v1alpha1.Message
	if settings.CheckMessages(run) == nil {
		messages = FittingMessages(pod, run.Spec.Messages)
	}
	maps.Copy(pod.Annotations, MessageAnnotations(messages))
}

// FittingMessages returns as many of the messages as leave room in a pod's annotations for those that stop and release it.
func FittingMessages(pod *corev1.Pod, messages []v1alpha1.Message) []v1alpha1.Message {
	others := maps.Clone(pod.Annotations)
	delete(others, v1alpha1.AnnotationMessages)
	delete(others, v1alpha1.AnnotationMessageCount)
	for len(messages) > 0 && annotationBytes(others)+annotationBytes(MessageAnnotations(messages)) > maxAnnotationBytes {
		messages = messages[:len(messages)-1]
	}
	return messages
}
