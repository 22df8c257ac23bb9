//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

var readme = map[string]string{"README.md": "Hello.\n"}

// expectPushed waits for a run's success, and checks its status against the branch, which must add these files.
func expectPushed(t *testing.T, repository *framework.Repository, run *framework.Run, branch string, files ...string) {
	t.Helper()
	run.Expect(v1alpha1.ReasonFinished)
	want := []v1alpha1.RepositoryStatus{{
		URL: repository.Source.URL, BaseCommit: repository.Base, Changed: true, Branch: branch, Commit: repository.Git("rev-parse", branch), Pushed: true,
	}}
	if diff := cmp.Diff(want, run.Status.Repositories); diff != "" {
		t.Errorf("repositories (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(files, strings.Fields(repository.Git("diff", "--name-only", "main", branch))); diff != "" {
		t.Errorf("the files of %s (-want +got):\n%s", branch, diff)
	}
}

func expectNoToken(t *testing.T, run *framework.Run) {
	t.Helper()
	shown := fmt.Sprint(run.Status, run.ToolResults())
	if run.Status.PodName != "" {
		shown += run.Log()
	}
	if regexp.MustCompile(framework.GitTokenPattern).MatchString(shown) {
		t.Errorf("%s shows the git token:\n%s", run.Name, shown)
	}
}

func TestAPrivateRepositoryBecomesABranch(t *testing.T) {
	t.Parallel()
	search := fakemodel.Shell(`cat README.md; { env; git config --list; cat /proc/*/environ /proc/*/cmdline; ` +
		`grep -rh git-e2e- /run /tmp /workspace /var/lib/agentrun ~ .; } 2>/dev/null | grep -aoE '` + framework.GitTokenPattern + `'; echo fixed >fix`)
	for _, backend := range backends {
		for storage, resumable := range map[string]bool{"emptyDir": false, "workspace": true} {
			t.Run(string(backend)+" "+storage, func(t *testing.T) {
				ns := namespaceFor(t, backend)
				repository := ns.Repository(readme)
				if resumable {
					ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
				}
				run := ns.NewRun(search, fakemodel.Say("Done."))
				run.Spec.Repositories = repository.PushingTo("")
				*run.Spec.Repositories[0].Push = v1alpha1.Push{CommitMessage: "Fix $(it)", Author: "Bot <bot@example.com>", CoAuthor: "Lab <lab@example.com>"}
				run.Create()

				branch := "agent/" + run.Name + "/" + string(run.UID[:8])
				expectPushed(t, repository, run, branch, "fix")
				run.ExpectSandbox(backend)
				expectText(t, "the commit", repository.Git("log", "-1", branch), "Author: Bot <bot@example.com>", "Fix $(it)", "Co-authored-by: Lab")
				expectText(t, "the command's output", run.ToolResults(), "Hello.")
				expectNoToken(t, run)
				if run.Status.Resumable != resumable {
					t.Errorf("resumable = %t", run.Status.Resumable)
				}
			})
		}
	}
}

func TestThePushUsesARotatedToken(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	run := ns.NewRun(fakemodel.Shell("touch fix"), fakemodel.Hold("rotation", fakemodel.Say("Done.")))
	run.Spec.Repositories = repository.PushingTo("fix")
	run.Create()
	run.AwaitHeld()

	repository.SetToken(framework.NewGitToken())
	ns.Kubectl("patch", "secret", "git", "--patch", `{"stringData":{"password":"`+repository.Token()+`"}}`)
	run.Await("the kubelet to update the Secret's files", func() bool {
		// A change to the pod makes it do so now, and not within a minute.
		ns.Kubectl("annotate", "--overwrite", "pod", run.Status.PodName, "nudge="+framework.NewGitToken()[8:])
		return ns.Kubectl("exec", run.Status.PodName, "--", "sh", "-c", "cat /run/agentrun-objects/*/password") == repository.Token()
	})
	run.Model.Release("rotation")
	expectPushed(t, repository, run, "fix", "fix")
	expectNoToken(t, run)
}

func TestARejectedPushLosesNothing(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	// Like a forge's branch protection, this shows only when the push is made.
	repository.Git("config", "receive.hideRefs", "refs/heads/taken")
	rejected := func() *framework.Run {
		run := ns.NewRun(fakemodel.Shell("echo the-edit >fix"), fakemodel.Say("Done."))
		run.Spec.Repositories = repository.PushingTo("taken")
		run.Create()
		run.Await("its pod", func() bool { return run.Status.PodUID != "" })
		return run
	}
	onEmptyDir := rejected()
	ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
	onWorkspace := rejected()

	onEmptyDir.Expect(v1alpha1.ReasonPushFailed, "kubectl agentrun diff")
	onEmptyDir.ExpectUsage()
	if diffs := framework.Events[*protocol.Diff](onEmptyDir); len(diffs) != 1 || !strings.Contains(diffs[0].Patch, "+the-edit") {
		t.Errorf("diff events = %+v", diffs)
	}
	onWorkspace.Expect(v1alpha1.ReasonPushFailed, "kubectl agentrun diff")
	if got := onWorkspace.Status.Repositories; len(got) != 1 || got[0].Pushed || !got[0].Changed || got[0].Branch != "taken" {
		t.Errorf("repositories = %+v", got)
	}

	rescue := continuing(ns, onWorkspace, fakemodel.Say("Nothing more to do."))
	rescue.Spec.Repositories = repository.PushingTo("free")
	rescue.Create()
	expectPushed(t, repository, rescue, "free", "fix")
}

func TestABadRepositoryOrContextIsRefusedWithItsCause(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	ns.Workspace(v1alpha1.AgentWorkspaceSpec{Repositories: []v1alpha1.RepositorySource{repository.Source}})
	ns.Secret("wrong", map[string]string{"username": "git", "password": framework.NewGitToken(), "ca.crt": repository.CA})

	runs := map[string]*framework.Run{}
	for cause, change := range map[string]func(*v1alpha1.AgentRunSpec){
		`no branch, tag or commit "nope"`: func(spec *v1alpha1.AgentRunSpec) { spec.Repositories[0].Ref = "nope" },
		"Authentication failed":           func(spec *v1alpha1.AgentRunSpec) { spec.Repositories[0].SecretRef.Name = "wrong" },
		`Secret "absent"`:                 func(spec *v1alpha1.AgentRunSpec) { spec.Repositories[0].SecretRef.Name = "absent" },
		"not allowed on this workspace":   func(spec *v1alpha1.AgentRunSpec) { spec.Repositories[0].URL += "/other" },
		`ConfigMap "absent"`: func(spec *v1alpha1.AgentRunSpec) {
			spec.Context = &v1alpha1.Context{Skills: []v1alpha1.Skill{{Name: "review", ConfigMapRef: v1alpha1.LocalReference{Name: "absent"}}}}
		},
	} {
		run := ns.NewRun()
		run.Spec.Repositories = []v1alpha1.Repository{{RepositorySource: *repository.Source.DeepCopy()}}
		change(&run.Spec)
		run.Create()
		runs[cause] = run
	}
	for cause, run := range runs {
		run.Expect(v1alpha1.ReasonRejected, cause)
		expectNoToken(t, run)
		if len(run.Model.Calls()) > 0 || run.Status.Resumable {
			t.Errorf("%s: the agent ran", cause)
		}
	}
}

func TestTheAgentChecksOutWhatItsWorkspaceAllows(t *testing.T) {
	ns := namespaceFor(t, protocol.BackendLandlock)
	repository := ns.Repository(readme)
	ns.Workspace(v1alpha1.AgentWorkspaceSpec{Repositories: []v1alpha1.RepositorySource{repository.Source}})
	url := repository.Source.URL
	run := ns.NewRun(fakemodel.Shell("agentrun repo checkout "+url+"/other; cd $(agentrun repo checkout "+url+") && cat README.md"), fakemodel.Say("Done."))
	run.Create()
	run.Expect(v1alpha1.ReasonFinished)
	expectText(t, "the command's output", run.ToolResults(), "is not allowed on this workspace", "Hello.")
	if got := run.Status.Repositories; len(got) != 1 || got[0].BaseCommit != repository.Base || got[0].Changed {
		t.Errorf("repositories = %+v", got)
	}
}

func TestARunPushesOverSSH(t *testing.T) {
	t.Parallel()
	// The image has no account for the second user.
	for _, user := range []int64{65532, 1000} {
		t.Run(fmt.Sprint(user), func(t *testing.T) {
			ns := framework.New(t)
			repository := ns.RepositoryOverSSH(readme)
			ns.Workspace(v1alpha1.AgentWorkspaceSpec{Pod: v1alpha1.WorkspacePod{RunAsUser: &user}})
			run := ns.NewRun(fakemodel.Shell("id -u >fix"), fakemodel.Say("Done."))
			run.Spec.Repositories = repository.PushingTo("fix")
			run.Create()
			expectPushed(t, repository, run, "fix", "fix")
			if got := repository.Git("show", "fix:fix"); got != fmt.Sprint(user) {
				t.Errorf("the agent ran as %s", got)
			}
		})
	}
}
