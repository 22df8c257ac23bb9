//go:build e2e

package e2e

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/podspec"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestTheChartsDefaultsAtEachPodSecurityLevel(t *testing.T) {
	t.Parallel()
	for level, backend := range map[string]protocol.Backend{
		"privileged": protocol.BackendBubblewrap, "baseline": protocol.BackendBubblewrap, "restricted": protocol.BackendLandlock,
	} {
		t.Run(level, func(t *testing.T) {
			ns := framework.New(t)
			ns.Enforce(level)
			run := ns.NewRun(fakemodel.Shell("true"), fakemodel.Say("Done."))
			run.Create()
			run.Expect(v1alpha1.ReasonFinished)
			run.ExpectSandbox(backend)
			want := []string{"1 with ", string(backend) + ", with the network enforced"}
			if backend == protocol.BackendLandlock {
				want = append(want, "because the pod's seccomp profile denies user namespaces")
			}
			ns.Plugin("doctor", "--timeout", framework.Patience.String()).Expect(0, want...)
		})
	}
}

func TestTheChartsDefaultRequests(t *testing.T) {
	ns := framework.Alone(t)
	ns.Reset("runner.resources")
	run := ns.NewRun(fakemodel.Say("Done."))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	if requests := run.Pod().Spec.Containers[0].Resources.Requests; requests.Memory().String() != "2Gi" || requests.StorageEphemeral().String() != "4Gi" {
		t.Errorf("the requests are %v", requests)
	}
}

const assignedID = 1000680000

// likeOpenShift does what the constraint restricted-v2 does with a pod's IDs and its seccomp profile.
func likeOpenShift(pod *corev1.Pod) error {
	security := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	security.FSGroup = cmp.Or(security.FSGroup, new(int64(assignedID)))
	security.SeccompProfile = cmp.Or(security.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	switch {
	case security.RunAsUser != nil && *security.RunAsUser != assignedID, *security.FSGroup != assignedID:
		return errors.New("an ID is outside the namespace's range")
	case security.SeccompProfile.Type != corev1.SeccompProfileTypeRuntimeDefault:
		return errors.New("the seccomp profile is not allowed")
	}
	pod.Spec.SecurityContext = security
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].SecurityContext.RunAsUser = new(int64(assignedID))
		}
	}
	return nil
}

func TestAnAssignedUser(t *testing.T) {
	const whoAmI = `node -p 'const user = os.userInfo(); user.uid + " at " + user.homedir'; `
	ns := framework.New(t)
	ns.Restrict()
	ns.Admit(likeOpenShift)
	repo := ns.Repository(map[string]string{"sql.py": sql})
	workspace := ns.Workspace(v1alpha1.AgentWorkspaceSpec{})

	first := ns.NewRun(fakemodel.Shell(whoAmI+"echo work >mine\n"+query("select 6 * 7 || ' rows'")), fakemodel.Say("Done."))
	first.Spec.Repositories = []v1alpha1.Repository{{RepositorySource: repo.Source}}
	first.Spec.Setup, first.Spec.Services = &v1alpha1.Setup{Run: "true"}, []v1alpha1.Service{postgres(ns)}
	first.Create()
	first.Expect(v1alpha1.ReasonFinished)
	first.ExpectSandbox(protocol.BackendLandlock)
	expectText(t, "the tool's output", first.ToolResults(), "1000680000 at /home/agent", "42 rows")
	ns.Plugin("diff", first.Name).Expect(0, "+work")

	own := ns.NewRun(fakemodel.Shell(whoAmI), fakemodel.Say("Done."))
	own.Spec.Pod = &v1alpha1.PodSettings{Image: ns.PlainDebian()}
	own.Create()
	own.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the tool's output", own.ToolResults(), "1000680000 at /home/agent")

	ns.Kubectl("patch", "agentworkspace", workspace.Name, "--type", "merge", "--patch", `{"spec":{"retention":"1h"}}`)
	ns.Kubectl("delete", "agentrun", own.Name)
	ns.Await("a collection", func() bool { return ns.Exists(workspace.Name, workspace) && workspace.Status.LastCollection != nil })
	if last := workspace.Status.LastCollection; last.Error != "" || last.Kept == 0 {
		t.Errorf("the collection is %+v", last)
	}
}

func TestAPolicyThatForbidsOurUserAndAssignsNone(t *testing.T) {
	ns := framework.New(t)
	ns.Admit(func(pod *corev1.Pod) error {
		if user := pod.Spec.SecurityContext.RunAsUser; user != nil && *user != assignedID {
			return errors.New("the user is outside the range")
		}
		return nil
	})
	refused := ns.NewRun(fakemodel.Say("Never."))
	refused.Create()
	refused.Expect(v1alpha1.ReasonStartFailed)
	expectText(t, "the message", refused.Status.Message, "the user is outside the range", "set runAsUser")

	cured := ns.NewRun(fakemodel.Shell("id -u"), fakemodel.Say("Done."))
	cured.Spec.Pod = &v1alpha1.PodSettings{RunAsUser: new(int64(assignedID))}
	cured.Create()
	cured.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the tool's output", cured.ToolResults(), "1000680000")
}

func toolsMount(pod *corev1.Pod) *corev1.VolumeMount {
	mounts := pod.Spec.Containers[0].VolumeMounts
	return &mounts[slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == "/opt/agentrun" })]
}

// The copy is tried with each runtime, in the storage that GKE Autopilot gives by default.
func TestWithoutImageVolumesTheRunnerIsCopied(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		runtime  v1alpha1.Runtime
		rule     func(*corev1.Pod) error
		attempts int32
	}{
		"refused": {v1alpha1.RuntimeCodex, func(*corev1.Pod) error { return errors.New("no image volumes") }, 1},
		"not created": {v1alpha1.RuntimeClaudeCode, func(pod *corev1.Pod) error {
			toolsMount(pod).SubPath = "absent"
			return nil
		}, 2},
		"not mounted": {v1alpha1.RuntimePi, func(pod *corev1.Pod) error {
			toolsMount(pod).MountPath = "/mnt"
			return nil
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			ns := framework.New(t)
			ns.Admit(func(pod *corev1.Pod) error {
				if podspec.MountsRunnerImage(pod) {
					return test.rule(pod)
				}
				return nil
			})
			// The second run goes straight to the copy.
			for _, attempts := range []int32{test.attempts, 1} {
				run := ns.NewRun(fakemodel.Shell(`[ $(du -sm /opt/agentrun | cut -f1) -le 600 ] && echo "it fits" in $((300 * 2))`), fakemodel.Say("Done."))
				run.Use(test.runtime)
				limit := corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("1Gi")}
				run.Spec.Pod = &v1alpha1.PodSettings{Image: ns.PlainDebian(), Resources: &corev1.ResourceRequirements{Limits: limit}}
				run.Create()
				run.Expect(v1alpha1.ReasonFinished)
				expectText(t, "the tool's output", run.ToolResults(), "it fits in 600")
				if run.Status.Attempt != attempts || podspec.MountsRunnerImage(run.Pod()) {
					t.Errorf("attempt %d has the volumes %+v", run.Status.Attempt, run.Pod().Spec.Volumes)
				}
			}
		})
	}
}
