package controllers_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/operatortest"
)

func saying(texts ...string) func(*v1alpha1.AgentRunSpec) {
	return func(spec *v1alpha1.AgentRunSpec) {
		for _, text := range texts {
			spec.Messages = append(spec.Messages, v1alpha1.Message{Text: text})
		}
	}
}

// setMessages writes the whole list, which is removed if there are no texts.
func setMessages(t *testing.T, env *operatortest.Env, run *v1alpha1.AgentRun, texts ...string) error {
	t.Helper()
	var spec v1alpha1.AgentRunSpec
	saying(texts...)(&spec)
	list, err := json.Marshal(spec.Messages)
	env.Must(err)
	return env.Client.Patch(t.Context(), run, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"messages":%s}}`, list)))
}

// messagesIn returns the texts that a pod's runner would read.
func messagesIn(env *operatortest.Env, pod *corev1.Pod) (texts []string) {
	var list []protocol.UserMessage
	env.Refresh(pod)
	env.Must(json.Unmarshal([]byte(pod.Annotations[v1alpha1.AnnotationMessages]), &list))
	for _, message := range list {
		texts = append(texts, message.Text)
	}
	return texts
}

func awaitMessages(env *operatortest.Env, pod *corev1.Pod, texts ...string) {
	env.Await("the pod's messages", func() bool { return slices.Equal(messagesIn(env, pod), texts) })
}

func messageEvent(number int, state protocol.MessageState) *protocol.Message {
	return &protocol.Message{UserMessage: protocol.UserMessage{Number: number}, State: state, Detail: "the runner's reason"}
}

func TestMessagesAreBoundedAndOnlyGrow(t *testing.T) {
	env := operatortest.NewStopped(t)
	run := env.CreateRun("run", saying("a", "b"))
	full := append([]string{"a", "b"}, slices.Repeat([]string{strings.Repeat("x", 330)}, v1alpha1.MaxMessages-2)...)
	for _, test := range []struct {
		texts []string
		want  string
	}{
		{nil, "spec.messages can only grow"},
		{[]string{"a"}, "can only grow"},
		{[]string{"b", "a"}, "can only grow"},
		{[]string{"a", "edited", "c"}, "can only grow"},
		{[]string{"a", "b", " \n"}, "spec.messages[2].text"},
		{[]string{"a", "b", strings.Repeat("答", 11_000)}, "at most 32 KiB"},
		{append(slices.Clone(full), "c"), "at most 100"},
	} {
		if err := setMessages(t, env, run, test.texts...); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%.20q: got %.300v, want %q", test.texts, err, test.want)
		}
	}
	env.Must(setMessages(t, env, run, full[:v1alpha1.MaxMessages-1]...))
	env.Must(setMessages(t, env, run, full...))
	env.Patch(run, `{"spec":{"cancel":true}}`)
}

func TestMessagesReachThePodAcrossARestartAndARetry(t *testing.T) {
	env := operatortest.New(t)
	run := env.CreateRun("run", saying("early"), retryOnce)
	pod := env.StartPod(run)
	if got := messagesIn(env, pod); !slices.Equal(got, []string{"early"}) || slices.Contains(env.Writes(), "PATCH pods") {
		t.Errorf("the pod was made with %q, in the writes %v", got, env.Writes())
	}

	var failures atomic.Int32
	env.Fail(func(request string) error {
		if request == "PATCH pods" && failures.Add(1) == 1 {
			return errors.New("a passing fault")
		}
		return nil
	})
	env.Must(setMessages(t, env, run, "early", "live"))
	awaitMessages(env, pod, "early", "live")

	env.StopOperator()
	env.Must(setMessages(t, env, run, "early", "live", "unwatched"))
	env.Emit(pod, messageEvent(1, protocol.MessageDelivered))
	env.StartOperator()
	awaitMessages(env, pod, "early", "live", "unwatched")
	env.AwaitRun(run, "the first delivery", func() bool { return run.Status.MessagesDelivered == 1 })

	// Only the termination message tells of the second.
	interrupted := operatortest.Interrupted(10)
	interrupted.MessagesDelivered = 2
	env.Emit(pod, messageEvent(3, protocol.MessageLate))
	env.Exit(pod, "Error", interrupted)
	awaitRetry(env, run)
	pod = env.StartPod(run)
	state, _ := run.MessageState(3)
	if given := runnerSpec(env, pod).Pod.Messages; given.Delivered != 2 || len(messagesIn(env, pod)) != 3 || state != v1alpha1.MessageWaiting {
		t.Errorf("the retry has %+v and %q, and the last is %s", given, messagesIn(env, pod), state)
	}

	env.Emit(pod, messageEvent(1, protocol.MessageDelivered))
	env.Finish(pod, operatortest.Finished("Done."))
	env.AwaitReason(run, v1alpha1.ReasonFinished, "Message 3 was not delivered: the run ended first.")
	env.Must(setMessages(t, env, run, "early", "live", "unwatched", "after the end"))
	env.Await("an Event", func() bool {
		var events corev1.EventList
		env.Must(env.Client.List(t.Context(), &events, client.InNamespace(env.Namespace), client.MatchingFields{"reason": "MessageNotDelivered"}))
		return len(events.Items) == 1 && strings.HasPrefix(events.Items[0].Message, "Messages 3 to 4 were not delivered")
	})
}

func TestTheStatusSaysWhyMessagesAreRefused(t *testing.T) {
	env := operatortest.New(t)
	applyTemplate(t, env, "closed", "allowOverrides: [model]")
	applyTemplate(t, env, "open", "allowOverrides: [prompt]")
	under := func(template string) func(*v1alpha1.AgentRunSpec) {
		return func(spec *v1alpha1.AgentRunSpec) {
			spec.RunSettings, spec.TemplateRef = v1alpha1.RunSettings{}, &v1alpha1.LocalReference{Name: template}
		}
	}
	expectRefusal := func(run *v1alpha1.AgentRun, from int32, phrase string) {
		t.Helper()
		env.AwaitRun(run, "a refusal", func() bool { return run.Status.MessageRefusal != nil })
		if got := run.Status.MessageRefusal; got.From != from || !strings.Contains(got.Reason, phrase) {
			t.Errorf("%s: got %+v, want %q from %d", run.Name, got, phrase, from)
		}
		if code, output := startPlugin(t, env, "send", run.Name, "more")(); code != 1 || !strings.Contains(output, phrase) {
			t.Errorf("%s: send exits with %d: %s", run.Name, code, output)
		}
	}

	closed := env.CreateRun("closed", under("closed"), saying("early"))
	pod := env.StartPod(closed)
	env.Must(setMessages(t, env, closed, "early", "live"))
	expectRefusal(closed, 1, "prompt is not in its allowOverrides")
	env.AwaitRun(closed, "the operator to see both", func() bool { return closed.Status.ObservedGeneration == closed.Generation })
	if got := messagesIn(env, pod); got != nil {
		t.Errorf("the pod of a locked template has %q", got)
	}

	open := env.CreateRun("open", under("open"), func(spec *v1alpha1.AgentRunSpec) { spec.Prompt = "Go." })
	pod = env.StartPod(open)
	env.Must(setMessages(t, env, open, "live"))
	awaitMessages(env, pod, "live")
	env.Emit(pod, messageEvent(1, protocol.MessageRefused))
	expectRefusal(open, 1, "the runner's reason")

	old := env.CreateRun("old")
	pod = env.StartPod(old)
	env.StopOperator()
	env.Patch(pod, fmt.Sprintf(`{"metadata":{"annotations":{%q:null,%q:null}}}`, v1alpha1.AnnotationMessages, v1alpha1.AnnotationMessageCount))
	env.StartOperator()
	env.Must(setMessages(t, env, old, "live"))
	expectRefusal(old, 1, "an earlier version of the operator")

	// JSON takes six bytes for each of these.
	crowded := env.CreateRun("crowded", saying("fits", "x"+strings.Repeat("\x01", 30_000)), func(spec *v1alpha1.AgentRunSpec) {
		spec.Prompt = strings.Repeat("x", 100_000)
	})
	awaitMessages(env, env.StartPod(crowded), "fits")
	expectRefusal(crowded, 2, "cannot take more messages")

	// The API server would take the second of these, and then no annotation that stops the pod.
	brimful := env.CreateRun("brimful")
	pod = env.StartPod(brimful)
	env.Patch(pod, fmt.Sprintf(`{"metadata":{"annotations":{"example.com/padding":%q}}}`, strings.Repeat("x", 240<<10)))
	room := apivalidation.TotalAnnotationSizeLimitB
	for key, value := range pod.Annotations {
		room -= len(key) + len(value)
	}
	env.Must(setMessages(t, env, brimful, "fits", strings.Repeat("x", room-100)))
	awaitMessages(env, pod, "fits")
	expectRefusal(brimful, 2, "cannot take more messages")
}

func TestAContinuedRunInheritsNoMessage(t *testing.T) {
	env := operatortest.New(t)
	createWorkspace(env, v1alpha1.DefaultWorkspace, "")
	finish(env, env.CreateRun("first", saying("only for the first")))
	if got := messagesIn(env, env.AwaitPod(env.CreateRun("second", continuing("first")))); got != nil {
		t.Errorf("the second run has %q", got)
	}
	template := &v1alpha1.AgentRunTemplate{ObjectMeta: metav1.ObjectMeta{Name: "template"}}
	env.Create(template)
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"messages":[{"text":"a"}]}}`))
	if err := env.Client.Patch(t.Context(), template, patch, client.FieldValidation("Strict")); !strings.Contains(fmt.Sprint(err), "unknown field") {
		t.Errorf("a template with messages: got %v", err)
	}
}

func TestConcurrentSendersEachLearnWhatBecameOfTheirMessage(t *testing.T) {
	const senders, delivered = 10, 7
	env := operatortest.New(t)
	run := env.CreateRun("run")
	pod := env.StartPod(run)
	var waits []func() (int, string)
	for range senders {
		waits = append(waits, startPlugin(t, env, "send", "run", "The same words."))
	}
	awaitMessages(env, pod, slices.Repeat([]string{"The same words."}, senders)...)
	for _, test := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"--detach", "--", "-x"}, 0, "message 11 sent to run"},
		{[]string{"-"}, 2, "the message is empty"},
		{[]string{"\xff"}, 2, "not UTF-8"},
		{[]string{strings.Repeat("x", v1alpha1.MaxMessageBytes+1)}, 2, "larger than the limit of 32 KiB"},
		{[]string{strings.Repeat("x", v1alpha1.MaxMessageBytes)}, 1, "at most 32 KiB of text in all"},
	} {
		if code, output := startPlugin(t, env, "send", append([]string{"run"}, test.args...)...)(); code != test.code || !strings.Contains(output, test.want) {
			t.Errorf("%.20q: exit code %d: %.300s", test.args, code, output)
		}
	}

	env.Emit(pod, messageEvent(delivered, protocol.MessageDelivered))
	env.Finish(pod, operatortest.Finished("Done."))
	var got, want []string
	for i, wait := range waits {
		code, output := wait()
		outcome, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
		if code != 0 {
			_, outcome, _ = strings.Cut(strings.TrimSpace(output), "\nagentrun: ")
		}
		got = append(got, fmt.Sprint(code, " ", outcome))
		if i < delivered {
			want = append(want, fmt.Sprintf("0 message %d delivered to run", i+1))
		} else {
			want = append(want, fmt.Sprintf("1 message %d was not delivered: the run ended first", i+1))
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the senders were told %q", got)
	}
	code, output := startPlugin(t, env, "send", "run", "Too late.")()
	if env.Refresh(run); code != 1 || !strings.Contains(output, "already ended as Finished") || len(run.Spec.Messages) != senders+1 {
		t.Errorf("after the end: exit code %d and %d messages: %s", code, len(run.Spec.Messages), output)
	}
}
