//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// expectQueued checks that a run waits for longer than its start timeout, and succeeds once it is let in.
func expectQueued(t *testing.T, ns *framework.Namespace, message string, letIn func(*framework.Run)) {
	t.Helper()
	run, witness := ns.NewRun(fakemodel.Say("Done.")), ns.NewRun()
	witness.Spec.Limits = &v1alpha1.Limits{StartTimeout: seconds(3)}
	for _, run := range []*framework.Run{run, witness} {
		run.Create()
		run.AwaitMessage(message)
	}
	ns.Await("the start timeout to pass", func() bool { return time.Since(witness.CreationTimestamp.Time) > 6*time.Second })
	if witness.Refresh(); witness.Status.Phase != v1alpha1.PhasePending || witness.Status.Reason != v1alpha1.ReasonQueued {
		t.Errorf("a queued run became %s, %s", witness.Status.Phase, witness.Status.Reason)
	}
	witness.Cancel()
	witness.Expect(v1alpha1.ReasonCancelled)

	letIn(run)
	run.Expect(v1alpha1.ReasonFinished)
	run.ExpectUsage()
}

func awaitProbe(ns *framework.Namespace, text string) {
	ns.Await("admission to answer "+text, func() bool {
		output, _ := ns.TryKubectl("", "run", "probe", "--image=none", "--dry-run=server", "--output=yaml")
		return strings.Contains(output, text)
	})
}

func TestAFullQuotaQueuesARun(t *testing.T) {
	ns := framework.New(t)
	ns.Kubectl("create", "quota", "team", "--hard=pods=1")
	ns.Await("room for another pod", func() bool {
		_, err := ns.TryKubectl("", "run", "other", "--image=none", `--overrides={"spec":{"schedulingGates":[{"name":"never"}]}}`)
		return err == nil
	})
	awaitProbe(ns, "exceeded quota")
	expectQueued(t, ns, "exceeded quota: team", func(*framework.Run) { ns.Kubectl("delete", "pod", "other") })
}

func TestASchedulingGateQueuesARun(t *testing.T) {
	const gate = "kueue.x-k8s.io/admission"
	ns := framework.New(t)
	// Kueue gates pods through a webhook like this one.
	site := ns.ServeTLS("gate", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{
			Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: fmt.Appendf(nil, `[{"op":"add","path":"/spec/schedulingGates","value":[{"name":%q}]}]`, gate),
		}}
	})})
	webhook := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: ns.Name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:              "gate.e2e.test",
			ClientConfig:      registrationv1.WebhookClientConfig{URL: new("https://" + net.JoinHostPort(ns.HostIP, site.Port)), CABundle: []byte(site.CA)},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: ns.Name}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}
	ns.Create(webhook)
	t.Cleanup(func() { ns.Kubectl("delete", "mutatingwebhookconfiguration", webhook.Name) })
	awaitProbe(ns, gate)

	expectQueued(t, ns, gate, func(run *framework.Run) {
		ns.Kubectl("patch", "pod", run.Status.PodName, "--type=merge", `--patch={"spec":{"schedulingGates":null}}`)
	})
}
