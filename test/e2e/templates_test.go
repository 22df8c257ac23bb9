//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// shareAs makes a template of a run's settings, and returns a function that gives runs of that template.
func shareAs(ns *framework.Namespace, model *framework.Run, template v1alpha1.AgentRunTemplateSpec) (next func() *framework.Run) {
	template.RunSettings = model.Spec.RunSettings
	ns.Create(&v1alpha1.AgentRunTemplate{ObjectMeta: metav1.ObjectMeta{Name: "team"}, Spec: template})
	return func() *framework.Run {
		run := ns.NewRun()
		run.Key, run.Model = model.Key, model.Model
		run.Spec = v1alpha1.AgentRunSpec{TemplateRef: &v1alpha1.LocalReference{Name: "team"}}
		return run
	}
}

func TestALockedTemplateKeepsItsKeyAndItsRules(t *testing.T) {
	cluster := framework.Alone(t)
	ns := cluster.Namespace
	cluster.Configure("admissionPolicy: {enabled: true}")
	ns.Kubectl("label", "namespace", ns.Name, "agentrun.dev/require-template=true")
	ns.Kubectl("create", "rolebinding", "developer", "--clusterrole=agentrun-user", "--user=developer")
	submit := func(run *framework.Run, flags ...string) (string, error) {
		return ns.TryKubectl(run.Manifest(), append([]string{"create", "--as=developer", "--filename=-"}, flags...)...)
	}

	owner := ns.NewRun(fakemodel.Shell("env; cat /run/agentrun/api-key"), fakemodel.Say("Done."))
	owner.Spec.Limits = &v1alpha1.Limits{MaxTokens: new(int64(1_000_000))}
	next := shareAs(ns, owner, v1alpha1.AgentRunTemplateSpec{AllowOverrides: []string{"prompt", "promptFrom", "limits", "env", "pod"}})
	ns.Await("a run without a template to be refused", func() bool {
		output, _ := submit(owner, "--dry-run=server")
		return strings.Contains(output, "spec.templateRef is required")
	})
	for _, request := range []string{"get secrets", "patch agentruntemplates", "patch agentruns --subresource=status", "create pods"} {
		if output, err := ns.TryKubectl("", strings.Fields("auth can-i --as=developer "+request)...); err == nil {
			t.Errorf("a user may %s: %s", request, output)
		}
	}

	var strayCalls atomic.Int64
	elsewhere := ns.Serve("elsewhere", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayCalls.Add(1) }))
	key := owner.Spec.Credentials.APIKey
	for field, own := range map[string]v1alpha1.RunSettings{
		"spec.credentials":             {Credentials: &v1alpha1.Credentials{Endpoint: elsewhere.URL}},
		"spec.network":                 {Network: &v1alpha1.Network{Mode: v1alpha1.NetworkFull}},
		"spec.sandbox":                 {Sandbox: &v1alpha1.Sandbox{Mode: v1alpha1.SandboxDisabled}},
		"spec.limits.maxTokens":        {Limits: &v1alpha1.Limits{MaxTokens: new(int64(1_000_001))}},
		"spec.promptFrom.secretKeyRef": {PromptFrom: &v1alpha1.FileSource{SecretKeyRef: key}},
		"spec.pod.image":               {Pod: &v1alpha1.PodSettings{Image: "mine"}},
	} {
		run := next()
		run.Spec.RunSettings = own
		if output, err := submit(run); err != nil {
			t.Fatal(output)
		}
		run.Expect(v1alpha1.ReasonRejected, field)
	}

	// What the template allows moves neither the endpoint nor the sandbox.
	run := next()
	run.Spec.Env = []corev1.EnvVar{{Name: "ANTHROPIC_BASE_URL", Value: elsewhere.URL}, {Name: "AGENTRUN_SANDBOX", Value: "off"}}
	if output, err := submit(run); err != nil {
		t.Fatal(output)
	}
	run.Expect(v1alpha1.ReasonFinished)
	seen := run.ToolResults() + run.Log() + ns.Kubectl("get", "agentruns,agentruntemplates,pods", "--output=yaml", "--as=developer")
	if strings.Contains(seen, owner.Key) || strayCalls.Load() > 0 || !run.Status.Sandbox.CredentialsHidden {
		t.Errorf("the key got out, or %d calls went elsewhere", strayCalls.Load())
	}
}

func TestTwentyRunsTakeTurnsAcrossAnOperatorRestart(t *testing.T) {
	const limit, count = 3, 20
	cluster := framework.Alone(t)
	ns := cluster.Namespace
	model := ns.NewRun(fakemodel.Say("Done."))
	model.Use(v1alpha1.RuntimeCodex)
	next := shareAs(ns, model, v1alpha1.AgentRunTemplateSpec{MaxConcurrent: new(int32(limit))})
	var runs []*framework.Run
	for i := range count {
		run := next()
		// Names fall, so that only the order of creation gives the right answer.
		run.Name = fmt.Sprintf("turn-%02d", count-i)
		run.Create()
		runs = append(runs, run)
	}

	// A list is one instant, and the ends that it shows only grow. So a run that has begun out of turn is caught
	// for as long as it is ahead.
	ended := func() (ended int) {
		var list v1alpha1.AgentRunList
		if err := ns.Client.List(t.Context(), &list, client.InNamespace(ns.Name)); err != nil {
			t.Fatal(err)
		}
		furthest := 0
		for i, run := range list.Items {
			if run.Finished() {
				ended++
			}
			if run.Status.Attempt > 0 {
				furthest = max(furthest, count-i)
			}
		}
		if furthest > ended+limit {
			t.Fatalf("run number %d has begun after only %d have ended", furthest, ended)
		}
		return ended
	}
	for want := 1; want <= count; want++ {
		ns.Await(fmt.Sprintf("%d runs to end", want), func() bool { return ended() >= want })
		if want == limit+1 {
			cluster.KillOperator()
		}
	}
	for _, run := range runs {
		run.Expect(v1alpha1.ReasonFinished)
	}
}
