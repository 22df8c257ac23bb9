//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// addSidecars is an admission webhook. As a service mesh does, it puts containers that never end before a pod's own.
func addSidecars(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var operations []string
	for i := range 3 {
		operations = append(operations, fmt.Sprintf(`
			{"op": "add", "path": "/spec/containers/0", "value": {"name": "sidecar-%d", "command": ["sleep", "infinity"]}},
			{"op": "copy", "from": "/spec/containers/1/image", "path": "/spec/containers/0/image"}`, i))
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true,
		PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte("[" + strings.Join(operations, ",") + "]"),
	}
	_ = json.NewEncoder(w).Encode(review)
}

func injectSidecars(t *testing.T, ns *framework.Namespace) {
	t.Helper()
	site := ns.ServeTLS("injector", http.HandlerFunc(addSidecars))
	bundle, _ := json.Marshal([]byte(site.CA))
	ns.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: sidecars.example.com
    clientConfig: {url: "https://%[2]s", caBundle: %[3]s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
    admissionReviewVersions: [v1]
    sideEffects: None
`, ns.Name, net.JoinHostPort(ns.HostIP, site.Port), bundle))
	t.Cleanup(func() { ns.Kubectl("delete", "mutatingwebhookconfiguration", ns.Name) })
	ns.Await("the webhook to take effect", func() bool {
		return strings.Contains(ns.Kubectl("run", "probe", "--image=none", "--dry-run=server", "--output", "yaml"), "sidecar-0")
	})
}

func TestALongAnswerSurvivesSidecars(t *testing.T) {
	ns := framework.New(t)
	injectSidecars(t, ns)
	answer := strings.Repeat("汉", 50<<10/3)
	run := ns.NewRun(fakemodel.Say(answer))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectUsage()
	if run.Status.Result != answer || run.Status.ResultTruncated {
		t.Errorf("the result has %d of %d bytes, and resultTruncated is %t", len(run.Status.Result), len(answer), run.Status.ResultTruncated)
	}
	if containers := len(run.Pod().Spec.Containers); containers != 4 {
		t.Fatalf("the pod has %d containers, want 4", containers)
	}
	ns.Await("the sidecars to be told to stop", func() bool {
		pod := run.Pod()
		return pod.DeletionTimestamp != nil || pod.Spec.ActiveDeadlineSeconds != nil
	})
}

func TestAnAnswerPastTheLimitIsCutAndFlagged(t *testing.T) {
	answer := strings.Repeat("汉", 100<<10/3)
	run := framework.New(t).NewRun(fakemodel.Say(answer))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	if result := run.Status.Result; !run.Status.ResultTruncated || result != answer[:64<<10/3*3] {
		t.Errorf("the result has %d bytes (valid: %t), and resultTruncated is %t", len(result), utf8.ValidString(result), run.Status.ResultTruncated)
	}
}

func TestTypedAnswers(t *testing.T) {
	t.Parallel()
	const schema = `{"type":"object","properties":{"safe":{"type":"boolean"}},"required":["safe"],"additionalProperties":false}`
	start := func(t *testing.T, runtime v1alpha1.Runtime, answer fakemodel.Step) *framework.Run {
		run := framework.New(t).NewRun(answer)
		run.Use(runtime)
		run.Spec.OutputSchema = &apiextensionsv1.JSON{Raw: []byte(schema)}
		run.Create()
		return run
	}
	for _, runtime := range framework.Runtimes {
		t.Run(string(runtime), func(t *testing.T) {
			const answer = `{"safe":true}`
			run := start(t, runtime, fakemodel.Output(answer))
			run.Expect(v1alpha1.ReasonFinished)
			if output := run.Status.Output; output == nil || string(output.Raw) != answer {
				t.Errorf("output = %v, want %s", output, answer)
			}
		})
	}
	t.Run("prose", func(t *testing.T) {
		run := start(t, v1alpha1.RuntimeClaudeCode, fakemodel.Say("It looks safe to me."))
		run.Expect(v1alpha1.ReasonInvalidOutput)
		run.ExpectUsage()
	})
}
