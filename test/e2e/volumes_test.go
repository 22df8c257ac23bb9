//go:build e2e

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestAClaimCarriesFilesBetweenRuns(t *testing.T) {
	ns := framework.New(t)
	ns.Claim("data")
	runOnClaim := func(command string) string {
		run := ns.NewRun(fakemodel.Shell(command), fakemodel.Say("Done."))
		run.Spec.Pod = &v1alpha1.PodSettings{
			FSGroup: new(int64(65532)),
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
			}}},
			VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
		}
		run.Create()
		run.Expect(v1alpha1.ReasonFinished)
		return run.ToolResults()
	}
	runOnClaim("echo $((6 * 7)) >/data/answer")
	expectText(t, "the second run's output", runOnClaim("cat /data/answer"), "42")
}
