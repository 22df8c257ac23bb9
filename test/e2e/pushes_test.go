//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/gitserver"
)

func TestAProtectedPathIsPushedOnlyOnceItIsLifted(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{"built in": ".github/workflows/x.yml", "the template's": "tests/a_test.go"} {
		t.Run(name, func(t *testing.T) {
			ns := framework.New(t)
			repository := ns.Repository(readme)
			model := ns.NewRun(fakemodel.Shell("mkdir -p $(dirname "+file+") && echo edited >"+file), fakemodel.Say("Done."))
			model.Spec.Repositories, model.Spec.ProtectedPaths = repository.PushingTo("fix"), []string{"tests/*.go"}
			next := shareAs(ns, model, v1alpha1.AgentRunTemplateSpec{})

			refused := next()
			refused.Create()
			refused.Expect(v1alpha1.ReasonPushFailed, file)
			if branches := repository.Git("branch", "--list", "fix"); branches != "" {
				t.Errorf("the server has the branch %s", branches)
			}
			ns.Plugin("diff", refused.Name).Expect(0, file, "+edited")

			lifted := next()
			ns.Plugin("run", "--template=team", "--name", lifted.Name, "--protect=!"+file).Expect(0)
			expectPushed(t, repository, lifted, "fix", file)
		})
	}
}

func TestARetryGoesOnFromWhatTheEvictedAttemptPushed(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	// A pod's name ends in its attempt.
	run := ns.NewRun(fakemodel.Shell(`case $(uname -n) in *-1) echo one >first; `+endless+`;; *) cp first second;; esac`), fakemodel.Say("Done."))
	run.Spec.Retries, run.Spec.Repositories = new(int32(1)), repository.PushingTo("fix")
	run.Spec.Repositories[0].Push.When = v1alpha1.PushAlways
	run.Create()
	run.AwaitActivity("echo one")
	ns.Await("the first attempt's edit", func() bool {
		_, err := ns.TryKubectl("", "exec", run.Status.PodName, "--", "sh", "-c", "find /work -name first | grep -q .")
		return err == nil
	})
	if err := ns.Client.SubResource("eviction").Create(t.Context(), run.Pod(), &policyv1.Eviction{}); err != nil {
		t.Fatal(err)
	}

	run.Expect(v1alpha1.ReasonFinished)
	status := run.Status
	if status.Attempt != 2 || status.Workspace != nil || !status.Repositories[0].Pushed || status.Repositories[0].Commit != repository.Git("rev-parse", "fix") {
		t.Errorf("attempt %d ended with %+v", status.Attempt, status.Repositories)
	}
	expectText(t, "the branch's files", strings.Join(strings.Fields(repository.Git("diff", "--name-only", "main", "fix")), " "), "first second")
}

func TestAGitServerThatStaysDownIsAFailureToStart(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	repository.Fail(gitserver.Outage{Failure: http.StatusBadGateway})
	model := ns.NewRun(fakemodel.Say("Never."))
	model.Spec.Repositories = repository.PushingTo("fix")
	model.Spec.Limits = &v1alpha1.Limits{StartTimeout: &metav1.Duration{Duration: time.Minute}}
	run := shareAs(ns, model, v1alpha1.AgentRunTemplateSpec{})()

	ns.Plugin("run", "--template=team", "--name", run.Name).Expect(1, "StartFailed")
	run.Expect(v1alpha1.ReasonStartFailed, repository.Source.URL)
	if calls := run.Model.Calls(); len(calls) > 0 {
		t.Errorf("the model got %d calls", len(calls))
	}
}
