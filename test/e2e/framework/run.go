package framework

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// KeyPattern matches the key of any run, and not itself, so an agent can search for it.
const KeyPattern = "sk-e2e-[A-Z2-7]{26}"

// Runtimes are those that the runner image holds.
var Runtimes = []v1alpha1.Runtime{v1alpha1.RuntimeClaudeCode, v1alpha1.RuntimeCodex, v1alpha1.RuntimePi}

// Run is an AgentRun as it was last read, and the script that its key plays.
type Run struct {
	v1alpha1.AgentRun
	Model *fakemodel.Run
	Key   string

	ns *Namespace
}

// NewRun returns a claude-code run of three fields, whose model plays steps. Change it as needed, then create it.
func (ns *Namespace) NewRun(steps ...fakemodel.Step) *Run {
	ns.t.Helper()
	r := &Run{Key: "sk-e2e-" + rand.Text(), ns: ns}
	r.Model = ns.Model.Script(r.Key, steps...)
	r.ObjectMeta = metav1.ObjectMeta{Namespace: ns.Name, Name: fmt.Sprintf("run-%d", ns.serial.Add(1))}
	ns.Secret(r.Name, map[string]string{"api-key": r.Key})
	r.Spec.Runtime = v1alpha1.RuntimeClaudeCode
	r.Spec.Prompt = "Follow the script."
	r.Spec.Credentials = &v1alpha1.Credentials{APIKey: &v1alpha1.KeyReference{Name: r.Name, Key: "api-key"}, Endpoint: ns.Endpoint}
	return r
}

// Use sets the runtime, and a model if it needs one.
func (r *Run) Use(runtime v1alpha1.Runtime) {
	r.Spec.Runtime = runtime
	if runtime == v1alpha1.RuntimePi {
		r.Spec.Model = "deepseek/deepseek-flash"
	}
}

// Manifest returns the run as a user would write it.
func (r *Run) Manifest() string {
	r.ns.t.Helper()
	manifest, err := yaml.Marshal(v1alpha1.AgentRun{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "AgentRun"},
		ObjectMeta: metav1.ObjectMeta{Name: r.Name},
		Spec:       r.Spec,
	})
	must(r.ns.t, err)
	return string(manifest)
}

// Create creates the run. One that is made in another way, such as from its Manifest, only needs the right Name.
func (r *Run) Create() {
	r.ns.t.Helper()
	r.ns.Create(&r.AgentRun)
}

// Cancel sets spec.cancel.
func (r *Run) Cancel() {
	r.ns.t.Helper()
	must(r.ns.t, r.ns.Client.Patch(r.ns.t.Context(), &r.AgentRun, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`))))
}

// Refresh reads the run again, and reports whether it exists.
func (r *Run) Refresh() bool {
	r.ns.t.Helper()
	var current v1alpha1.AgentRun
	if !r.ns.Exists(r.Name, &current) {
		return false
	}
	r.AgentRun = current
	return true
}

// Await keeps the run fresh until a condition holds. It fails at once if the run ends without that.
func (r *Run) Await(what string, condition func() bool) {
	r.ns.t.Helper()
	r.ns.Await(r.Name+": "+what, func() bool {
		r.ns.t.Helper()
		met := r.Refresh() && condition()
		if !met && r.Finished() {
			r.ns.t.Fatalf("%s ended as %s (%s) while the test waited for %s", r.Name, r.Status.Reason, r.Status.Message, what)
		}
		return met
	})
}

// AwaitHeld waits until the model holds a reply back, at a fakemodel.Hold or Stall.
func (r *Run) AwaitHeld() {
	r.ns.t.Helper()
	r.Await("the model to hold a reply", func() bool { return r.Model.Calls().Held() })
}

// AwaitActivity waits until status.activity holds text.
func (r *Run) AwaitActivity(text string) {
	r.ns.t.Helper()
	r.Await("the activity "+text, func() bool { return strings.Contains(r.Status.Activity, text) })
}

// AwaitMessage waits until status.message holds text.
func (r *Run) AwaitMessage(text string) {
	r.ns.t.Helper()
	r.Await("the message "+text, func() bool { return strings.Contains(r.Status.Message, text) })
}

// Pod returns the pod that the status names.
func (r *Run) Pod() *corev1.Pod {
	r.ns.t.Helper()
	r.Await("its pod", func() bool { return r.Status.PodName != "" }) // The agent may be at work before the first status.
	pod := &corev1.Pod{}
	if r.Status.PodName == "" || !r.ns.Exists(r.Status.PodName, pod) {
		r.ns.t.Fatalf("%s has no pod %q", r.Name, r.Status.PodName)
	}
	return pod
}

// PodCount returns how many pods the run has ever had.
func (r *Run) PodCount() int { return r.ns.census.count(r.UID) }

// Log returns the pod's log so far.
func (r *Run) Log() string {
	r.ns.t.Helper()
	request := r.ns.Clientset.CoreV1().Pods(r.ns.Name).GetLogs(r.Status.PodName, &corev1.PodLogOptions{Container: v1alpha1.ContainerName})
	log, err := request.DoRaw(r.ns.t.Context())
	must(r.ns.t, err)
	return string(log)
}

// Events returns the events of one type, such as *protocol.Tool, in the pod's log. Every line must be an event.
func Events[E protocol.Event](r *Run) []E {
	r.ns.t.Helper()
	var events []E
	for line := range bytes.Lines([]byte(r.Log())) {
		event, err := protocol.Unmarshal(line)
		if err != nil {
			r.ns.t.Fatalf("a line of the log is no event: %v: %s", err, line)
		}
		if typed, ok := event.(E); ok {
			events = append(events, typed)
		}
	}
	return events
}

// ToolResults returns what the agent's tools told the model.
func (r *Run) ToolResults() string { return strings.Join(r.Model.Calls().Last().ToolResults, "\n") }
