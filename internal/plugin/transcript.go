package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/spf13/cobra"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/cmdline"
	"github.com/agentrun-dev/agentrun/internal/tarball"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func (a *app) transcriptCommand() *cobra.Command {
	var attempt int32
	var to tarball.Destination
	cmd := &cobra.Command{
		Use:   "transcript RUN [DIRECTORY] [options]",
		Short: "Print a run's whole conversation",
		Long: "Print the conversation as the agent's CLI has recorded it, with all that its\n" +
			"tools returned. With a DIRECTORY, copy all its files there, those of subagents\n" +
			"too. It comes from the archive, or else from the run's workspace.",
		Example: `  kubectl agentrun transcript fix | jq .
  kubectl agentrun transcript fix ./conversation`,
		Args:              arguments(1, 2),
		ValidArgsFunction: a.complete.runs(1, anyRun),
		RunE: func(cmd *cobra.Command, args []string) error {
			consume := a.printTranscript
			if len(args) == 2 {
				to.Path, to.OnLeftOut = args[1], a.sayLeftOut
				consume = func(stream io.Reader) error { return unpack(stream, to) }
			}
			return a.withRun(cmd, args[0], func(ctx context.Context, c *cluster, run *v1alpha1.AgentRun) error {
				return readTranscript(ctx, c, run, attempt, consume)
			})
		},
	}
	flags := cmdline.NewGroup("Options")
	flags.Var(attemptFlag(&attempt), "attempt", "That of attempt `N`, from the archive")
	flags.BoolVar(&to.Overwrite, "overwrite", false, "Replace files that the directory has")
	a.addFlags(cmd, flags, a.archive.runFlags())
	return cmd
}

// readTranscript prefers the archive, whose copy is masked and takes no pod to read.
func readTranscript(ctx context.Context, c *cluster, run *v1alpha1.AgentRun, attempt int32, consume func(io.Reader) error) error {
	var sources []source
	if run.Finished() || c.archives.isSourceOf(run) || !isLatest(run, attempt) {
		sources = append(sources, c.archivedPart(ctx, run, attempt, protocol.PartTranscript))
	}
	if run.Status.Workspace != nil && isLatest(run, attempt) && !c.archives.isSourceOf(run) {
		sources = append(sources, exported(ctx, c, run, "--transcript"))
	}
	if len(sources) == 0 {
		return fmt.Errorf("%s has no workspace, so its transcript can be read only from an archive, once it has ended", run.Name)
	}
	err := firstOf(consume, sources...)
	if errors.Is(err, errNoArchive) {
		return fmt.Errorf("no workspace has this transcript, and %w", err)
	}
	return err
}

// printTranscript prints the first file of a stream, which is the main one.
func (c console) printTranscript(stream io.Reader) error {
	in, files := tarball.NewReader(stream), 0
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if files++; files > 1 {
			continue
		}
		if path.Ext(header.Name) != ".jsonl" {
			return errors.New("this agent does not keep its conversation as lines of JSON: name a directory to get its files")
		}
		if err := c.writeText(in); err != nil {
			return err
		}
	}
	if files > 1 {
		c.say("the conversation has more files (%d), such as those of subagents: name a directory to get them all", files-1)
	}
	return nil
}
