//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

const inlinePromptLimit = 128 << 10

func schemaOfSize(size int) *apiextensionsv1.JSON {
	const head, tail = `{"title":"`, `","type":"object"}`
	return &apiextensionsv1.JSON{Raw: []byte(head + strings.Repeat("a", size-len(head)-len(tail)) + tail)}
}

func TestInputsAtTheirLimitsRunInAPodWithAMemoryLimit(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"inline": inlinePromptLimit, "ConfigMap": corev1.MaxSecretSize} {
		t.Run(name, func(t *testing.T) {
			ns := framework.New(t)
			prompt := strings.Repeat("A word. ", size/8-1) + "The end."
			run := ns.NewRun(fakemodel.Output(`{}`))
			run.Use(v1alpha1.RuntimePi)
			run.Spec.Prompt, run.Spec.OutputSchema = prompt, schemaOfSize(protocol.MaxSchemaBytes)
			if name == "ConfigMap" {
				ns.ConfigMap("task", map[string]string{"prompt": prompt})
				run.Spec.Prompt, run.Spec.PromptFrom = "", &v1alpha1.FileSource{ConfigMapKeyRef: &v1alpha1.KeyReference{Name: "task", Key: "prompt"}}
			}
			run.Spec.Pod = &v1alpha1.PodSettings{Resources: &corev1.ResourceRequirements{
				Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("512Mi")},
			}}
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			if !slices.ContainsFunc(run.Model.Calls().Last().User, func(text string) bool { return strings.Contains(text, prompt) }) {
				t.Error("the model did not get the whole prompt")
			}
		})
	}
}

func TestInputsAByteOverTheirLimitsAreRefused(t *testing.T) {
	ns := framework.New(t)
	long := ns.NewRun()
	long.Spec.Prompt = strings.Repeat("a", inlinePromptLimit+1)
	if err := ns.Client.Create(t.Context(), &long.AgentRun); err == nil || !strings.Contains(err.Error(), "131072 bytes") {
		t.Errorf("a long prompt: got %v, want a refusal that names the limit", err)
	}

	strict := ns.NewRun()
	strict.Spec.OutputSchema = schemaOfSize(protocol.MaxSchemaBytes + 1)
	strict.Create()
	strict.Expect(v1alpha1.ReasonRejected, "64 KiB")
}
