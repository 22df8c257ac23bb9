package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/podlog"
	"github.com/agentrun-dev/agentrun/controllers/resolve"
	"github.com/agentrun-dev/agentrun/runner/archive"
	"github.com/agentrun-dev/agentrun/runner/cmdline"
	"github.com/agentrun-dev/agentrun/runner/output"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// maxPatchBytes bounds all the patches of a run, which are held in memory so that none is printed in part.
const maxPatchBytes = 256 << 20

// patches holds the edits to each of a run's repositories, by URL.
type patches map[string]patch

// patch is empty for a repository that has not changed.
type patch struct {
	text []byte
	// missing says why there is no text, although there are edits.
	missing error
}

func (a *app) diffCommand() *cobra.Command {
	var repository string
	cmd := &cobra.Command{
		Use:   "diff RUN [options]",
		Short: "Print a run's edits as a patch",
		Long: "Print all that the agent has changed in a repository, committed or not, as a\n" +
			"patch for git apply on the commit that was checked out. The run may be live.",
		Example:           "  kubectl agentrun diff fix | git apply",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeRuns(1, anyRun),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRun(cmd, args[0], func(ctx context.Context, c *cluster, run *v1alpha1.AgentRun) error {
				all, err := a.patchesOf(ctx, c, run)
				if err != nil {
					return err
				}
				text, err := all.choose(repository)
				if err != nil {
					return err
				}
				return a.writePatch(text)
			})
		},
	}
	flags := cmdline.NewGroup("Options")
	flags.StringVar(&repository, "repo", "", "Of several, the repository with this URL or `NAME`")
	a.addFlags(cmd, flags)
	return cmd
}

func (a *app) patchesOf(ctx context.Context, c *cluster, run *v1alpha1.AgentRun) (all patches, err error) {
	status := &run.Status
	unchanged := !slices.ContainsFunc(status.Repositories, func(r v1alpha1.RepositoryStatus) bool { return r.Changed })
	switch {
	case status.Workspace == nil && len(resolve.Settings(run).Repositories) == 0 && status.Phase != "":
		return nil, fmt.Errorf("%s has no repository, and so nothing to compare its files with", run.Name)
	case len(status.Repositories) > 0 && unchanged:
		return patchesInLog(strings.NewReader(""), run)
	case len(status.Repositories) > 0 && status.Workspace == nil:
		log, err := c.openLog(ctx, status.PodName, corev1.PodLogOptions{})
		if hasNoLog(err) {
			return patchesInLog(strings.NewReader(""), run)
		} else if err != nil {
			return nil, err
		}
		defer log.Close()
		return patchesInLog(log, run)
	}
	err = a.export(ctx, c, run, func(stream io.Reader) (err error) {
		all, err = patchesInArchive(stream)
		return err
	}, "--patches")
	return all, err
}

// patchesInLog joins the diff events of an ended run, and holds them against its status.
func patchesInLog(log io.Reader, run *v1alpha1.AgentRun) (patches, error) {
	pieces := map[string][]*protocol.Diff{}
	for event, err := range podlog.Events(log) {
		if err != nil {
			return nil, err
		}
		if piece, ok := event.(*protocol.Diff); ok {
			pieces[piece.Repository] = append(pieces[piece.Repository], piece)
		}
	}
	all := patches{}
	for _, repository := range run.Status.Repositories {
		text, whole := join(pieces[repository.URL])
		found := patch{}
		switch {
		case whole || !repository.Changed:
			found.text = text
		case repository.Pushed:
			found.missing = fmt.Errorf("the edits were pushed, and without a workspace no copy is kept: git fetch %s %s && git diff %s %s",
				repository.URL, repository.Branch, repository.BaseCommit, repository.Commit)
		default:
			found.missing = fmt.Errorf("the pod's log no longer holds all the edits to %s, and the run had no workspace to keep them", repository.URL)
		}
		all[repository.URL] = found
	}
	return all, nil
}

// join returns nothing unless it has every piece. A log loses its beginning when it is rotated.
func join(pieces []*protocol.Diff) (text []byte, whole bool) {
	for i, piece := range pieces {
		if piece.Part != i+1 || piece.Parts != len(pieces) {
			return nil, false
		}
		text = append(text, piece.Patch...)
	}
	return text, len(pieces) > 0
}

func patchesInArchive(stream io.Reader) (patches, error) {
	all, in, room := patches{}, archive.NewReader(stream), int64(maxPatchBytes)
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		if room -= header.Size; room < 0 {
			return nil, fmt.Errorf("the edits are larger than the limit of %d MiB: use kubectl agentrun cp", maxPatchBytes>>20)
		}
		text, err := io.ReadAll(in)
		if err != nil {
			return nil, err
		}
		all[header.Name] = patch{text: text}
	}
}

// choose returns the patch of the named repository or, with no name, of the only one that has changed.
// Two repositories' patches in one would apply to neither.
func (p patches) choose(name string) ([]byte, error) {
	bare := func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git") }
	all := slices.Sorted(maps.Keys(p))
	chosen := slices.DeleteFunc(slices.Clone(all), func(url string) bool {
		if name == "" {
			return len(p[url].text) == 0 && p[url].missing == nil
		}
		return bare(url) != bare(name) && !strings.HasSuffix(strings.ReplaceAll(bare(url), ":", "/"), "/"+bare(name))
	})
	switch {
	case len(chosen) == 1:
		return p[chosen[0]].text, p[chosen[0]].missing
	case len(chosen) > 1:
		return nil, fmt.Errorf("choose a repository with --repo: %s", strings.Join(chosen, ", "))
	case name != "":
		return nil, fmt.Errorf("the run has no repository %q, but %s", name, strings.Join(all, ", "))
	default:
		return nil, nil
	}
}

// writePatch gives a program the patch byte for byte, and a terminal only what it can display.
func (a *app) writePatch(text []byte) error {
	if len(text) == 0 {
		a.say("the agent has changed nothing")
		return nil
	}
	if output.IsTerminal(a.Stdout) {
		text = []byte(strings.Join(output.HarmlessLines(string(text)), "\n") + "\n")
	}
	_, err := a.Stdout.Write(text)
	return err
}
