//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestAnInvalidSpecIsRefusedAtApply(t *testing.T) {
	ns := framework.New(t)
	for field, spoil := range map[string]func(*v1alpha1.AgentRunSpec){
		"runtime":     func(spec *v1alpha1.AgentRunSpec) { spec.Runtime = "claude" },
		"prompt":      func(spec *v1alpha1.AgentRunSpec) { spec.Prompt = "" },
		"credentials": func(spec *v1alpha1.AgentRunSpec) { spec.Credentials = nil },
		"maxTokens":   func(spec *v1alpha1.AgentRunSpec) { spec.Limits = &v1alpha1.Limits{MaxTokens: new(int64(-1))} },
		"maxCostUSD":  func(spec *v1alpha1.AgentRunSpec) { spec.Limits = &v1alpha1.Limits{MaxCostUSD: "five"} },
		"allowHosts": func(spec *v1alpha1.AgentRunSpec) {
			spec.Network = &v1alpha1.Network{Mode: v1alpha1.NetworkCustom, AllowHosts: []string{"*"}}
		},
	} {
		run := ns.NewRun()
		spoil(&run.Spec)
		if output, err := ns.TryKubectl(run.Manifest(), "apply", "--filename", "-"); err == nil || !strings.Contains(output, field) {
			t.Errorf("a bad %s: kubectl apply says %q, want a refusal that names it", field, output)
		}
	}
}

func TestAMissingInputIsNamed(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*v1alpha1.AgentRunSpec){
		"Secret": func(spec *v1alpha1.AgentRunSpec) { spec.Credentials.APIKey.Name = "absent" },
		"key":    func(spec *v1alpha1.AgentRunSpec) { spec.Credentials.APIKey.Key = "absent" },
		"prompt": func(spec *v1alpha1.AgentRunSpec) {
			spec.Prompt, spec.PromptFrom = "", &v1alpha1.FileSource{ConfigMapKeyRef: &v1alpha1.KeyReference{Name: "absent", Key: "prompt"}}
		},
		"variable": func(spec *v1alpha1.AgentRunSpec) {
			spec.Env = []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: "absent"}, Key: "a",
			}}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := framework.New(t).NewRun(fakemodel.Say("Done."))
			spoil(&run.Spec)
			run.Create()
			run.Expect(v1alpha1.ReasonRejected, `"absent"`)
			if calls := len(run.Model.Calls()); calls != 0 || run.Status.Usage != nil {
				t.Errorf("%d model calls and usage %+v, want neither", calls, run.Status.Usage)
			}
		})
	}
}

func TestAPodThatCannotStartShowsItsCause(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		pod   v1alpha1.PodSettings
		cause string
	}{
		"bad image":       {v1alpha1.PodSettings{Image: "localhost:1/absent:1"}, "localhost:1/absent"},
		"unschedulable":   {v1alpha1.PodSettings{NodeSelector: map[string]string{"example.com/absent": "true"}}, "selector"},
		"service account": {v1alpha1.PodSettings{ServiceAccountName: "absent"}, "absent"},
		"volume": {v1alpha1.PodSettings{
			Volumes:      []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "absent"}}}},
			VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
		}, "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			ns := framework.New(t)
			patient, hasty := ns.NewRun(), ns.NewRun()
			patient.Spec.Pod, hasty.Spec.Pod = test.pod.DeepCopy(), test.pod.DeepCopy()
			hasty.Spec.Limits = &v1alpha1.Limits{StartTimeout: seconds(5)}
			patient.Create()
			hasty.Create()
			patient.AwaitMessage(test.cause)
			hasty.Expect(v1alpha1.ReasonStartFailed)
			if !patient.Finished() {
				patient.Cancel()
				patient.Expect(v1alpha1.ReasonCancelled)
			}
		})
	}
}

func TestAWrongKeyEndsTheRun(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Say("Done."))
	ns.Secret("wrong", map[string]string{"api-key": "sk-unknown-to-the-model"})
	run.Spec.Credentials.APIKey.Name = "wrong"
	run.Create()
	run.Expect(v1alpha1.ReasonAgentFailed, "401")
}

func TestAKeyWithALineEndWorks(t *testing.T) {
	ns := framework.New(t)
	run := ns.NewRun(fakemodel.Say("Done."))
	ns.Secret("saved", map[string]string{"api-key": run.Key + "\r\n"})
	run.Spec.Credentials.APIKey.Name = "saved"
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
}

func TestARuleThatNoSandboxEnforcesIsRefused(t *testing.T) {
	ns := framework.New(t)
	ns.Restrict()
	run := ns.NewRun(fakemodel.Say("Done."))
	// Landlock cannot take a path out of a writable directory, and bubblewrap cannot start here.
	ns.ConfigMap("notes", map[string]string{"note": "private"})
	run.Spec.Sandbox = &v1alpha1.Sandbox{DenyRead: []string{"/work/notes"}}
	run.Spec.Pod = &v1alpha1.PodSettings{
		Volumes: []corev1.Volume{{Name: "notes", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: "notes"},
		}}}},
		VolumeMounts: []corev1.VolumeMount{{Name: "notes", MountPath: "/work/notes", ReadOnly: true}},
	}
	run.Create()
	run.Expect(v1alpha1.ReasonRejected, "bubblewrap", "landlock", "/work/notes")
	if calls := len(run.Model.Calls()); calls != 0 {
		t.Errorf("the model got %d calls", calls)
	}
}

func TestPromptsArriveByteForByte(t *testing.T) {
	t.Parallel()
	const line = "-n $(HOME) $$ `id` \"quoted\" \\n 汉字 🙂\r\n"
	for name, size := range map[string]int{"inline": 120 << 10, "ConfigMap": 500 << 10} {
		t.Run(name, func(t *testing.T) {
			ns := framework.New(t)
			prompt := strings.Repeat(line, size/len(line)) + "The end."
			run := ns.NewRun(fakemodel.Say("Done."))
			run.Spec.Prompt = prompt
			if name == "ConfigMap" {
				ns.ConfigMap("task", map[string]string{"prompt": prompt})
				run.Spec.Prompt, run.Spec.PromptFrom = "", &v1alpha1.FileSource{ConfigMapKeyRef: &v1alpha1.KeyReference{Name: "task", Key: "prompt"}}
			}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			if !slices.ContainsFunc(run.Model.Calls().Last().User, func(text string) bool { return strings.Contains(text, prompt) }) {
				t.Error("the model did not get the prompt as it was written")
			}
		})
	}
}
