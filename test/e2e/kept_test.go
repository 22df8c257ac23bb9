//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/yaml"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// asDeveloper makes the plugin act as a user who has only the role agentrun-user.
const asDeveloper = "--as=developer"

// readmeRun is the README's manifest, pointed at the test's model and git server.
type readmeRun struct {
	*framework.Run
	ns         *framework.Namespace
	repository *framework.Repository
}

// startReadmeRun returns once the agent has run a command, and the model holds its answer back.
func startReadmeRun(t *testing.T, ns *framework.Namespace, command string) readmeRun {
	t.Helper()
	readme, err := os.ReadFile(filepath.Join(framework.Root(t), "README.md"))
	var documented v1alpha1.AgentRun
	if err == nil {
		err = yaml.UnmarshalStrict(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(readme)[1], &documented)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := readmeRun{ns.NewRun(fakemodel.Shell(command), fakemodel.Hold("answer", fakemodel.Say("Done."))), ns, ns.Repository(beforeEdits)}
	documented.Spec.Credentials, documented.Spec.Repositories[0].URL = r.Spec.Credentials, r.repository.Source.URL
	r.Spec = documented.Spec

	ns.Kubectl("create", "rolebinding", "developer", "--clusterrole=agentrun-user", "--user=developer")
	r.Create()
	r.AwaitHeld()
	return r
}

func (r readmeRun) diff(options ...string) *framework.Plugin {
	return r.ns.Plugin("diff", append([]string{r.Name, asDeveloper}, options...)...)
}

func (r readmeRun) hasPatch() bool { return r.ns.Exists(r.Name, &v1alpha1.AgentPatch{}) }

// failPush lets the agent finish after its token has been revoked.
func (r readmeRun) failPush() {
	r.repository.SetToken(framework.NewGitToken())
	r.Model.Release("answer")
}

func (r readmeRun) deletePod() {
	r.ns.Kubectl("delete", "pod", r.Status.PodName, "--ignore-not-found")
	r.ns.Await("the pod to go", func() bool { return !r.ns.Exists(r.Status.PodName, &corev1.Pod{}) })
}

func (r readmeRun) evict(t *testing.T) {
	t.Helper()
	if err := r.ns.Client.SubResource("eviction").Create(t.Context(), r.Pod(), &policyv1.Eviction{}); err != nil {
		t.Fatal(err)
	}
}

func TestKeptEditsComeBackWithoutAWorkspace(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		end    func(*testing.T, readmeRun)
		reason v1alpha1.Reason
	}{
		"eviction":    {func(t *testing.T, r readmeRun) { r.evict(t) }, v1alpha1.ReasonDisrupted},
		"deleted pod": {func(_ *testing.T, r readmeRun) { r.deletePod() }, v1alpha1.ReasonDisrupted},
		"failed push": {func(_ *testing.T, r readmeRun) { r.failPush() }, v1alpha1.ReasonPushFailed},
	} {
		t.Run(name, func(t *testing.T) {
			r := startReadmeRun(t, framework.New(t), someEdits)
			test.end(t, r)
			r.Expect(test.reason, "unpushed work is kept: kubectl agentrun diff "+r.Name)
			expectPatch(t, r.diff(), afterEdits)
			r.deletePod()
			expectPatch(t, r.diff(), afterEdits)

			r.ns.Kubectl("delete", "agentrun", r.Name)
			r.ns.Await("the patch to go with its run", func() bool { return !r.hasPatch() })
		})
	}
}

func TestKeptEditsOfALiveRunSurviveAKillOfItsContainer(t *testing.T) {
	r := startReadmeRun(t, framework.New(t), someEdits)
	r.ns.Kubectl("create", "rolebinding", "viewer", "--clusterrole=agentrun-view", "--user=viewer")
	r.Await("the patch of all edits", func() bool {
		var patch v1alpha1.AgentPatch
		return r.ns.Exists(r.Name, &patch) && patch.Summary.Files == int32(len(afterEdits))
	})
	live := r.diff()
	expectPatch(t, live, afterEdits)
	expectText(t, "the remark", live.Err(), "old, and the run is still going")
	expectText(t, "the table", r.ns.Kubectl("get", "agentpatches", "--as=viewer"), "LEFT OUT", r.Name)

	if err := r.ns.KillContainer(r.Pod()); err != nil {
		t.Fatal(err)
	}
	r.Expect(v1alpha1.ReasonDisrupted, "is kept as it was at ", "kubectl agentrun diff "+r.Name)
	killed := r.diff()
	expectPatch(t, killed, afterEdits)
	expectText(t, "the remark", killed.Err(), "lacks any later edits")
	if shown := r.ns.Plugin("logs", r.Name, asDeveloper).Expect(0).Out(); strings.Contains(shown, "[patch") || strings.Contains(shown, "H4sI") {
		t.Errorf("logs shows patch events:\n%s", shown)
	}
}

func TestKeptEditsGoOnceTheyArePushed(t *testing.T) {
	r := startReadmeRun(t, framework.New(t), someEdits)
	r.Await("its patch", r.hasPatch)
	r.Model.Release("answer")
	if r.Expect(v1alpha1.ReasonFinished); r.hasPatch() || strings.Contains(r.Status.Message, "diff") {
		t.Errorf("a patch is left, or the message points to one: %q", r.Status.Message)
	}
	r.diff().Expect(1, "git fetch")
}

func TestKeptEditsLeaveOutAHugeFileAndNameIt(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*testing.T, readmeRun){
		"eviction":    func(t *testing.T, r readmeRun) { r.evict(t) },
		"failed push": func(_ *testing.T, r readmeRun) { r.failPush() },
	} {
		t.Run(name, func(t *testing.T) {
			r := startReadmeRun(t, framework.New(t), "echo one >notes.txt && head -c 50000000 /dev/urandom >model.bin")
			end(t, r)
			r.Await("its end", r.Finished)
			expectText(t, "the message", r.Status.Message, "kubectl agentrun diff "+r.Name, `lacks "model.bin"`)
			r.deletePod()
			expectApplied(t, r.diff().Expect(1, `lacks "model.bin"`), map[string]string{"notes.txt": "one\n"})
		})
	}
}

func TestKeptWorkOutsideHEADAndEventsOfARunOnAWorkspace(t *testing.T) {
	ns := framework.New(t)
	ns.Workspace(v1alpha1.AgentWorkspaceSpec{})
	r := startReadmeRun(t, ns, "echo stashed >notes.txt && git stash -q && "+someEdits)
	r.diff().Expect(1, "needs the edit role", "no patch is kept yet")
	r.Model.Release("answer")
	r.Expect(v1alpha1.ReasonPushFailed, "kept on the workspace", "kubectl agentrun diff "+r.Name)
	r.deletePod()

	fromWorkspace, events := ns.Plugin("diff", r.Name).Begin(), ns.Plugin("logs", r.Name).Begin()
	for _, diff := range []*framework.Plugin{r.diff(), fromWorkspace} {
		expectPatch(t, diff, afterEdits)
		expectText(t, "the list of other patches", diff.Err(), "--patch stash/0")
	}
	expectPatch(t, r.diff("--patch", "stash/0"), map[string]string{"notes.txt": "stashed\n"})
	r.diff("--patch", "stash/1").Expect(1, "--patch stash/0")

	if events.Expect(0, "[start]", "[main] tool Bash: echo stashed", "[end] failed"); strings.Contains(events.Err(), "log is gone") {
		t.Errorf("%s", events)
	}
	ns.Plugin("logs", r.Name, asDeveloper).Expect(0, "log is gone", "forbidden", "[end] failed")
}

func TestKeptEditsNeedTheirCRDWhichAnUpgradeBrings(t *testing.T) {
	ns := framework.Alone(t)
	ns.Configure("{}") // The release is put back when the test ends.
	ns.Kubectl("delete", "crd", "agentpatches.agentrun.dev")
	r := startReadmeRun(t, ns.Namespace, someEdits)
	r.failPush()
	if r.Expect(v1alpha1.ReasonPushFailed, "does not know AgentPatches"); strings.Contains(r.Status.Message, "kubectl agentrun diff") {
		t.Errorf("the message points to a patch: %s", r.Status.Message)
	}

	ns.Configure("{}")
	ns.Kubectl("wait", "crd", "agentpatches.agentrun.dev", "--for", "condition=Established")
	ns.Secret("new-git", map[string]string{"password": r.repository.Token(), "ca.crt": r.repository.CA})
	next := ns.NewRun(fakemodel.Shell(someEdits), fakemodel.Say("Done."))
	next.Spec.Repositories = []v1alpha1.Repository{{RepositorySource: r.repository.Source}}
	next.Spec.Repositories[0].SecretRef = &v1alpha1.LocalReference{Name: "new-git"}
	next.Create()
	next.Expect(v1alpha1.ReasonFinished, "unpushed work is kept: kubectl agentrun diff "+next.Name)
}
