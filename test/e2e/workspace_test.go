//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func TestTenRunsOnAWorkspaceShareOneCloneAndNothingElse(t *testing.T) {
	ns := framework.New(t)
	repository := ns.Repository(readme)
	shell := ns.ShellOn(ns.Workspace(v1alpha1.AgentWorkspaceSpec{Repositories: []v1alpha1.RepositorySource{repository.Source}}).ClaimName())
	look := fakemodel.Shell("cat /workspace/runs/*/work/mine /workspace/repos/*/HEAD; for cache in /workspace/repos/*; do touch $cache/mine; done; true")

	var runs []*framework.Run
	for i := range 10 {
		run := ns.NewRun(fakemodel.Shell(fmt.Sprintf("echo file-of-%d >mine", i)), fakemodel.Hold("all", look), fakemodel.Say("Done."))
		// The workspace supplies the Secret, to any spelling of the URL.
		url := strings.TrimSuffix(strings.Replace(repository.Source.URL, "//git.", "//Git.", 1), ".git") + "/"
		run.Spec.Repositories = []v1alpha1.Repository{{RepositorySource: v1alpha1.RepositorySource{URL: url}, Push: &v1alpha1.Push{Branch: run.Name}}}
		// Requests small enough for all ten to fit on any node.
		run.Spec.Pod = &v1alpha1.PodSettings{Resources: &corev1.ResourceRequirements{}}
		run.Create()
		runs = append(runs, run)
	}
	for _, run := range runs {
		run.AwaitHeld()
	}
	for _, run := range runs {
		run.Model.Release("all")
	}
	for i, run := range runs {
		expectPushed(t, repository, run, run.Name, "mine")
		seen := run.ToolResults()
		if strings.Count(seen, "file-of-") != 1 || !strings.Contains(seen, fmt.Sprint("file-of-", i)) || strings.Contains(seen, "ref: ") {
			t.Errorf("%s saw %q, want its own file alone", run.Name, seen)
		}
	}
	if caches := strings.Fields(shell("ls -d repos/*; find repos -name mine")); len(caches) != 1 || repository.Clones() != 1 {
		t.Errorf("%d clones, and in the caches' place %q", repository.Clones(), caches)
	}
}

func inDirectory(ns *framework.Namespace, subPath string, steps ...fakemodel.Step) *framework.Run {
	run := ns.NewRun(steps...)
	run.Spec.LocalDirectory = &v1alpha1.LocalDirectory{ClaimName: "src", SubPath: subPath}
	return run
}

const listTree = `find . -printf '%p %y %m %u:%g %l\n' | sort`

func TestRunsTakeTurnsInALocalDirectory(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) {
			ns := namespaceFor(t, backend)
			ns.Claim("src")
			shell := ns.ShellOn("src")
			before := shell("mkdir app; ln -s app link; echo own >app/log; " + listTree)

			first := inDirectory(ns, "app", fakemodel.Shell("cat .agent_context/key >/dev/null && echo first >>log"),
				fakemodel.Hold("turn", fakemodel.Shell("echo first again >>log")), fakemodel.Say("Done."))
			ns.ConfigMap("notes", map[string]string{"key": "Notes."})
			first.Spec.Context = &v1alpha1.Context{Files: []v1alpha1.ContextFile{
				{Path: "key", FileSource: v1alpha1.FileSource{ConfigMapKeyRef: &v1alpha1.KeyReference{Name: "notes", Key: "key"}}},
			}}
			first.Create()
			first.AwaitHeld()
			second, cancelled := inDirectory(ns, "link", fakemodel.Shell("echo second >>log"), fakemodel.Say("Done.")), inDirectory(ns, "app")
			second.Create()
			cancelled.Create()
			for _, run := range []*framework.Run{second, cancelled} {
				run.AwaitMessage(first.Name)
				if status := run.Status; status.Phase != v1alpha1.PhasePending || status.Reason != v1alpha1.ReasonWaitingForDirectory {
					t.Errorf("%s is %s: %s", run.Name, status.Phase, status.Reason)
				}
			}
			cancelled.Cancel()
			cancelled.Expect(v1alpha1.ReasonCancelled)
			first.Model.Release("turn")
			first.Expect(v1alpha1.ReasonFinished)
			second.Expect(v1alpha1.ReasonFinished)
			second.ExpectSandbox(backend)

			if diff := cmp.Diff(before+"own\nfirst\nfirst again\nsecond\n", shell(listTree+"; cat app/log")); diff != "" {
				t.Errorf("the claim (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCollectionsBesideStartingRunsRemoveOnlyDeletedOnes(t *testing.T) {
	ns := namespaceFor(t, protocol.BackendLandlock)
	workspace := ns.Workspace(v1alpha1.AgentWorkspaceSpec{Retention: seconds(0)})
	ns.Claim("src")
	onWorkspace, onSource := ns.ShellOn(workspace.ClaimName()), ns.ShellOn("src")
	write, done := fakemodel.Shell("echo work >mine"), fakemodel.Say("Done.")
	deleted := inDirectory(ns, "", write, done)
	deleted.Create()
	deleted.Expect(v1alpha1.ReasonFinished)
	ns.Kubectl("delete", "agentrun", deleted.Name)

	var runs []*framework.Run
	for range 3 {
		run := ns.NewRun(write, fakemodel.Hold("collected", fakemodel.Shell("cat mine")), done)
		run.Create()
		runs = append(runs, run)
	}
	// Each change to the spec brings a collection.
	collect := func() {
		ns.Exists(workspace.Name, workspace)
		ns.Kubectl("patch", "agentworkspace", workspace.Name, "--type", "merge", "--patch", fmt.Sprintf(`{"spec":{"retention":"0.%09ds"}}`, workspace.Generation))
		awaitCollected(t, ns, workspace)
	}
	ns.Await("the runs to get under way", func() bool {
		collect()
		return !slices.ContainsFunc(runs, func(run *framework.Run) bool { return !run.Model.Calls().Held() })
	})

	// One goes while its pod is at work.
	ns.Kubectl("delete", "agentrun", runs[0].Name)
	var kept []string
	for _, run := range runs[1:] {
		run.Model.Release("collected")
		run.Expect(v1alpha1.ReasonFinished)
		expectText(t, "the run's own file", run.ToolResults(), "work")
		kept = append(kept, string(run.UID))
	}
	slices.Sort(kept)
	ns.Await("only the runs that exist to have files", func() bool { return slices.Equal(kept, strings.Fields(onWorkspace("ls runs"))) })
	collect()
	if last := workspace.Status.LastCollection; last.Kept != 2 || last.Removed != 0 || workspace.Status.Runs != 2 {
		t.Errorf("%d runs, and the last collection is %+v", workspace.Status.Runs, last)
	}

	ns.Kubectl("delete", "agentworkspace", workspace.Name, "--cascade=foreground")
	if claim := new(corev1.PersistentVolumeClaim); !ns.Exists(workspace.ClaimName(), claim) || claim.DeletionTimestamp != nil {
		t.Error("the claim went with its workspace")
	}
	expectText(t, "the user's directory", onSource("cat mine"), "work")
}

// awaitCollected keeps a workspace fresh until no collection is under way or due at once.
func awaitCollected(t *testing.T, ns *framework.Namespace, workspace *v1alpha1.AgentWorkspace) {
	t.Helper()
	ns.Await("a collection", func() bool {
		var current v1alpha1.AgentWorkspace
		ns.Exists(workspace.Name, &current)
		*workspace = current
		status := current.Status
		if status.LastCollection != nil && status.LastCollection.Error != "" {
			t.Fatalf("a collection failed: %s", status.LastCollection.Error)
		}
		return status.ObservedGeneration == current.Generation && status.LastCollection != nil && status.CollectingSince == nil &&
			(status.NextCollectionTime == nil || status.NextCollectionTime.Sub(status.LastCollection.Time.Time) > 2*framework.Patience)
	})
}
