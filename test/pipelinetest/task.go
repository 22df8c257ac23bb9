package pipelinetest

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ref is the part of a CustomRun's spec that refers to a template.
func Ref(template string) string {
	return "customRef: {apiVersion: agentrun.dev/v1alpha1, kind: AgentRunTemplate, name: " + template + "}"
}

// Embed is the part of a CustomRun's spec that holds the fields of an AgentRun's.
func Embed(fields string) string {
	return "customSpec: {apiVersion: agentrun.dev/v1alpha1, kind: AgentRun, spec: {" + fields + "}}"
}

// Status is a CustomRun's, as Tekton reads it.
type Status struct {
	Conditions     []metav1.Condition `json:"conditions"`
	StartTime      *metav1.Time       `json:"startTime"`
	CompletionTime *metav1.Time       `json:"completionTime"`
	RetriesStatus  []Status           `json:"retriesStatus"`
	Results        []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"results"`
	ExtraFields struct {
		AgentRun string `json:"agentRun"`
	} `json:"extraFields"`
}

// Succeeded returns that condition, which is Unknown while there is none.
func (s Status) Succeeded() metav1.Condition {
	for _, condition := range s.Conditions {
		if condition.Type == "Succeeded" {
			return condition
		}
	}
	return metav1.Condition{Status: metav1.ConditionUnknown}
}

// Values returns the results by name.
func (s Status) Values() map[string]string {
	values := map[string]string{}
	for _, result := range s.Results {
		values[result.Name] = result.Value
	}
	return values
}

// Cluster is a test's namespace.
type Cluster interface {
	Create(client.Object)
	Await(what string, condition func() bool)
}

// Task is a CustomRun as it was last read. Its methods fail the test on an error.
type Task struct {
	*unstructured.Unstructured
	Status Status

	t       testing.TB
	client  client.Client
	cluster Cluster
}

// NewTask returns a CustomRun to create. spec is the inside of a YAML mapping in braces.
func NewTask(t testing.TB, c client.Client, cluster Cluster, name, spec string) *Task {
	t.Helper()
	content := fmt.Sprintf(`{metadata: {name: %q, labels: {tekton.dev/pipelineTask: agent}}, spec: {serviceAccountName: default, %s}}`, name, spec)
	return &Task{Unstructured: object(t, CustomRunKind, content), t: t, client: c, cluster: cluster}
}

// Create creates the CustomRun.
func (k *Task) Create() *Task {
	k.t.Helper()
	k.cluster.Create(k.Unstructured)
	return k
}

// Cancel sends Tekton's patch for a cancelled pipeline.
func (k *Task) Cancel() {
	k.t.Helper()
	const patch = `[{"op":"add","path":"/spec/status","value":"RunCancelled"},{"op":"add","path":"/spec/statusMessage","value":"pipeline cancelled"}]`
	must(k.t, k.client.Patch(k.t.Context(), k.Unstructured, client.RawPatch(types.JSONPatchType, []byte(patch))))
}

// Await keeps the task fresh until a condition holds. It fails at once if the task ends without that.
func (k *Task) Await(what string, condition func() bool) {
	k.t.Helper()
	k.cluster.Await(k.GetName()+": "+what, func() bool {
		k.t.Helper()
		must(k.t, k.client.Get(k.t.Context(), client.ObjectKeyFromObject(k), k.Unstructured))
		status, _, err := unstructured.NestedMap(k.Object, "status")
		must(k.t, err)
		k.Status = Status{}
		must(k.t, runtime.DefaultUnstructuredConverter.FromUnstructured(status, &k.Status))
		met := condition()
		if !met && k.Done() {
			k.t.Fatalf("%s ended as %+v while the test waited for %s", k.GetName(), k.Status.Succeeded(), what)
		}
		return met
	})
}

// Done reports whether Tekton would take the task as ended.
func (k *Task) Done() bool { return k.Status.Succeeded().Status != metav1.ConditionUnknown }

// AwaitRun returns the name of an attempt's AgentRun. The first attempt is number 1.
func (k *Task) AwaitRun(attempt int) string {
	k.t.Helper()
	k.Await(fmt.Sprint("the run of attempt ", attempt), func() bool {
		return len(k.Status.RetriesStatus) == attempt-1 && k.Status.ExtraFields.AgentRun != ""
	})
	return k.Status.ExtraFields.AgentRun
}

// Expect waits for the task's end, and checks its reason and some phrases of its message.
func (k *Task) Expect(reason string, phrases ...string) {
	k.t.Helper()
	k.Await("its end", k.Done)
	end := k.Status.Succeeded()
	if end.Reason != reason || (end.Status == metav1.ConditionTrue) != (reason == "Succeeded") {
		k.t.Fatalf("%s ended as %+v, want %s", k.GetName(), end, reason)
	}
	for _, phrase := range phrases {
		if !strings.Contains(end.Message, phrase) {
			k.t.Errorf("%s: message = %q, want %q in it", k.GetName(), end.Message, phrase)
		}
	}
	if k.Status.StartTime == nil || k.Status.CompletionTime == nil {
		k.t.Errorf("%s lacks its start or its completion time", k.GetName())
	}
}
