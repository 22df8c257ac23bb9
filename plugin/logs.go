package plugin

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/cmdline"
	"github.com/agentrun-dev/agentrun/runner/output"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	var format output.Format
	cmd := &cobra.Command{
		Use:   "logs RUN [options]",
		Short: "Show what a run has done",
		Long: "Show the events of a run's latest attempt. If its log is gone, show the answer\n" +
			"and the outcome from its status. Ctrl-C leaves the run going.",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeRuns(1, anyRun),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRun(cmd, args[0], func(ctx context.Context, c *cluster, run *v1alpha1.AgentRun) (err error) {
				view := a.newView(format)
				if follow && !run.Finished() {
					_, err = c.follow(ctx, run, view)
				} else {
					err = showSoFar(ctx, c.openLog, run, view)
				}
				return cmp.Or(err, view.close())
			})
		},
	}
	flags := cmdline.NewGroup("Options")
	flags.BoolVarP(&follow, "follow", "f", false, "Go on to the run's end")
	addFormatFlag(flags, &format)
	a.addFlags(cmd, flags)
	return cmd
}

func showSoFar(ctx context.Context, open logOpener, run *v1alpha1.AgentRun, view *view) error {
	t := &tail{open: open, pod: podOf(run), view: view}
	if t.pod != "" {
		if _, err := t.read(ctx, false); err != nil && !hasNoLog(err) {
			return err
		}
	}
	switch {
	case run.Finished():
		if t.end == nil && t.latest.IsZero() && run.Status.StartTime != nil {
			view.note("the run's log is gone, so this is from its status")
		}
		view.conclude(ending(run, t.end), t.end != nil)
	case run.Status.Phase != v1alpha1.PhaseRunning:
		view.note(describeWait(run))
	}
	return nil
}
