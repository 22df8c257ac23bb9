package argo

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	workflows    = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "workflows"}
	workflowKind = workflows.GroupVersion().WithKind("Workflow")
)

// LabelOnExit is "true" on a run of an exit handler. Argo gives the handler's pods the same label.
const LabelOnExit = "workflows.argoproj.io/on-exit"

// workflow mirrors what decides whether a Workflow still wants its runs. It is never written back.
type workflow struct {
	Spec   workflowSpec `json:"spec"`
	Status struct {
		Phase     string      `json:"phase"`
		StartedAt metav1.Time `json:"startedAt"`
		// Stored is the spec merged with that of workflowTemplateRef, if there is one.
		Stored workflowSpec `json:"storedWorkflowTemplateSpec"`
	} `json:"status"`
}

type workflowSpec struct {
	Shutdown              string `json:"shutdown"`
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds"`
}

// deadline returns when the Workflow is out of time, or zero.
func (w *workflow) deadline() time.Time {
	const century = 100 * 365 * 24 * 60 * 60
	seconds := cmp.Or(w.Spec.ActiveDeadlineSeconds, w.Status.Stored.ActiveDeadlineSeconds)
	if seconds == nil || w.Status.StartedAt.IsZero() {
		return time.Time{}
	}
	return w.Status.StartedAt.Add(time.Duration(min(*seconds, century)) * time.Second)
}

// abandons says why the Workflow has given up on a run, or returns "". It follows Argo's rules for its own pods:
// an exit handler outlasts a stop and the deadline. A Workflow that succeeds without waiting for a run meant it to go on.
func (w *workflow) abandons(onExit bool, now time.Time) string {
	switch deadline := w.deadline(); {
	case w.Status.Phase == "Succeeded":
		return ""
	case w.Spec.Shutdown == "Terminate":
		return "was terminated"
	case w.Spec.Shutdown == "Stop" && !onExit:
		return "was stopped"
	case !deadline.IsZero() && !now.Before(deadline) && !onExit:
		return "is out of time"
	case w.Status.Phase == "Failed", w.Status.Phase == "Error":
		return "has failed"
	default:
		return ""
	}
}
