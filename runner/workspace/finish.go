package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/runner/workspace/git"
	"github.com/agentrun-dev/agentrun/runner/workspace/store"
)

// withGitTimeout bounds one step on a checkout, in which the agent may have set up a filter that never ends.
func withGitTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	const limit = 10 * time.Minute
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("git did not finish within %s", limit))
}

// artifactNames are directories that a build fills, and can fill again. They count only where git ignores them.
var artifactNames = []string{"node_modules", ".next", ".turbo", ".venv", ".tox", ".gradle", "target"}

// Finish collects the work in each checkout, pushes it where that is due, and emits as diffs what would otherwise be
// lost. Every process of the agent's must have ended. Pushes last only as long as pushing, which may end before ctx.
// An error means that some work did not get where it should.
func (w *Workspace) Finish(ctx, pushing context.Context, sandbox git.Sandbox, succeeded bool) ([]protocol.RepositoryResult, error) {
	w.stopService()
	_ = w.takeBack() // Close tries again, and reports. A commit leaves these files out either way.

	var results []protocol.RepositoryResult
	var errs []error
	for _, checkout := range w.checkouts() {
		remote, err := git.ParseRemote(checkout.URL)
		if err != nil {
			return results, err
		}
		d := delivery{Workspace: w, sandbox: sandbox, checkout: checkout}
		d.repository, _ = w.lookUp(remote)
		d.due = d.push != nil && (succeeded || d.push.Always)
		d.result = protocol.RepositoryResult{URL: checkout.URL, BaseCommit: checkout.Base}
		errs = append(errs, d.run(ctx, pushing))
		results = append(results, d.result)
	}
	return results, errors.Join(errs...)
}

// delivery is the way of one checkout's work out of the run.
type delivery struct {
	*Workspace
	repository
	sandbox  git.Sandbox
	checkout store.Checkout
	// due is set if the work is to be pushed.
	due    bool
	result protocol.RepositoryResult
}

// lasting reports whether the checkout is still there after the run.
func (d *delivery) lasting() bool { return d.Durable() || d.outside && d.config.Spec.Pod == nil }

// doomed reports whether the checkout goes with its pod, even if it holds the only copy of the work.
func (d *delivery) doomed() bool { return !d.Durable() && d.config.Spec.Pod != nil }

func (d *delivery) run(ctx, pushing context.Context) error {
	outbox, err := d.collect(ctx, "")
	if err != nil {
		d.result.Changed = true // It cannot be shown to be as it was.
		if d.lasting() && !d.due {
			return nil
		}
		err = fmt.Errorf("cannot collect the work on %s: %w", d.URL, err)
		if outbox = d.salvage(ctx); outbox == nil {
			return d.stranded(err)
		}
	}
	if d.Durable() {
		d.noteArtifacts(ctx)
	}
	if outbox == nil {
		return nil
	}

	d.result.Changed = true
	if d.due && err == nil {
		err = d.send(pushing, outbox)
	}
	if d.lasting() {
		if d.Durable() {
			_, _ = d.writePatch(ctx, outbox) // It is a convenience: the checkout has the same.
		}
		return d.stranded(err)
	}
	if d.result.Pushed {
		return nil
	}
	// A second signal cuts the push short, and must not take the diff with it.
	if diffErr := d.emitDiff(context.WithoutCancel(ctx), outbox); diffErr != nil {
		return d.stranded(errors.Join(err, fmt.Errorf("cannot report the edits to %s: %w", d.URL, diffErr)))
	}
	if err != nil {
		return fmt.Errorf("%w. The work is in the run's diff events", err)
	}
	return nil
}

// stranded adds to an error where the work is, and keeps it there if it can.
func (d *delivery) stranded(err error) error {
	if err == nil || d.doomed() {
		return err
	}
	d.keep = d.keep || !d.outside
	return fmt.Errorf("%w. The work is kept in %s", err, d.dirOf(d.checkout))
}

// collect returns the work, or nil if there is none. spare is that of a [git.Snapshot].
func (d *delivery) collect(ctx context.Context, spare string) (*git.Outbox, error) {
	ctx, cancel := withGitTimeout(ctx)
	defer cancel()
	dir, scratch := d.dirOf(d.checkout), d.root.Path(store.Scratch)
	// A link would make the sandbox grant whatever it leads to.
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the agent removed or replaced %s", dir)
	}
	snapshot := git.Snapshot{
		Dir: dir, Base: d.checkout.Base, Spare: spare, Commit: d.due, Authors: d.authors, LeaveOut: d.lentPaths(),
		Message: "Apply the changes of the agent run " + d.task.Name,
	}
	if d.push != nil {
		snapshot.Message = cmp.Or(strings.TrimSpace(d.push.CommitMessage), snapshot.Message)
	}
	bundle, err := d.git.Snapshot(ctx, d.sandbox, snapshot, scratch)
	if bundle == "" {
		return nil, err
	}

	cache := d.cacheOf(d.repository)
	unlock, err := d.store.LockCache(ctx, d.checkout.Cache, d.task.Name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := cache.Ensure(ctx, d.checkout.Base); err != nil {
		return nil, err
	}
	return cache.Receive(ctx, bundle, d.checkout.Base, scratch)
}

// salvage returns what the files alone give of a doomed checkout, whose .git the agent may have broken, or nil.
func (d *delivery) salvage(ctx context.Context) *git.Outbox {
	spare := filepath.Join(d.root.Path(store.Scratch), "spare-"+d.UniqueName())
	// The cache of such a run is its own, and needs no lock.
	if !d.doomed() || d.cacheOf(d.repository).Copy(ctx, git.Checkout{Dir: spare}) != nil {
		return nil
	}
	outbox, _ := d.collect(ctx, spare) // The first failure names the cause.
	return outbox
}

// lentPaths returns the directories of context files that the checkout has had.
func (d *delivery) lentPaths() []string {
	if d.checkout.Dir != store.Work {
		return nil
	}
	return d.root.Provenance.Sidecars
}

func (d *delivery) send(ctx context.Context, outbox *git.Outbox) error {
	if outbox.Aside {
		return fmt.Errorf("nothing was pushed to %s, because the agent's commits are on a branch that it then left", d.URL)
	}
	ctx, cancel := withGitTimeout(ctx)
	defer cancel()
	d.result.Branch, d.result.Commit = cmp.Or(d.push.Branch, d.root.Provenance.Branch), outbox.Head
	switch leaked, err := outbox.Touches(ctx, d.lentPaths()); {
	case err != nil:
		return fmt.Errorf("nothing was pushed to %s: %w", d.URL, err)
	case leaked:
		return fmt.Errorf("nothing was pushed to %s, because the agent committed the run's context files", d.URL)
	}
	err := outbox.Push(ctx, d.result.Branch)
	d.result.Pushed = err == nil
	return err
}

func (d *delivery) noteArtifacts(ctx context.Context) {
	ctx, cancel := withGitTimeout(ctx)
	defer cancel()
	// Without the list the collector only removes less.
	ignored, _ := d.git.IgnoredDirectories(ctx, d.sandbox, d.dirOf(d.checkout), d.root.Path(store.Scratch))
	for _, dir := range ignored {
		if filepath.IsLocal(dir) && slices.Contains(artifactNames, filepath.Base(dir)) {
			d.artifacts = append(d.artifacts, filepath.Join(d.checkout.Dir, dir))
		}
	}
}
