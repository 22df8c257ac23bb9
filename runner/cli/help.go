package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// headingKey is the annotation that puts a flag under a heading of the help.
	headingKey = "agentrun.heading"
	// epilogueKey is the annotation that holds the end of a command's long help.
	epilogueKey = "agentrun.epilogue"
)

// addFlags adds groups of flags to a command, each under its set's name, with shell completion for their values.
func addFlags(cmd *cobra.Command, groups ...*pflag.FlagSet) {
	cmd.Flags().SortFlags = false
	cmd.PreRunE = refuseEmptyValues
	for _, group := range groups {
		group.VisitAll(func(flag *pflag.Flag) {
			flag.Annotations = map[string][]string{headingKey: {group.Name()}}
			cmd.Flags().AddFlag(flag)
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, completion(flag)) // Fails only for a flag that was not added.
		})
	}
}

func completion(flag *pflag.Flag) cobra.CompletionFunc {
	if v, ok := flag.Value.(*value); ok && v.choices != nil {
		return cobra.FixedCompletions(v.choices, cobra.ShellCompDirectiveNoFileComp)
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); placeholder {
	case "FILE", "PATH":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	default:
		return cobra.NoFileCompletions
	}
}

// writeHelp describes a command. The brief form has one line for each option.
func writeHelp(w io.Writer, cmd *cobra.Command, brief bool) {
	summary := cmp.Or(cmd.Long, cmd.Short)
	if brief {
		summary = cmd.Short
	}
	cmd.DisableFlagsInUseLine = true
	fmt.Fprintf(w, "%s\n\nUsage:\n  %s\n", strings.TrimSpace(summary), cmd.UseLine())

	current := ""
	under := func(heading string) {
		if heading != current {
			fmt.Fprintf(w, "\n%s:\n", heading)
			current = heading
		}
	}
	for _, group := range []string{agentCommands, otherCommands, ""} {
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group && sub.IsAvailableCommand() {
				under(cmp.Or(group, "Commands"))
				fmt.Fprintf(w, "  %-12s %s\n", sub.Name(), sub.Short)
			}
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		under(cmp.Or(strings.Join(flag.Annotations[headingKey], ""), "Options"))
		placeholder, usage := pflag.UnquoteUsage(flag)
		if brief {
			usage, _, _ = strings.Cut(usage, "\n")
		}
		name := "--" + flag.Name + " " + placeholder
		for line := range strings.SplitSeq(usage, "\n") {
			fmt.Fprintf(w, "  %-25s %s\n", name, line)
			name = ""
		}
	})
	if brief {
		return
	}
	if cmd.Example != "" {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	if epilogue := cmd.Annotations[epilogueKey]; epilogue != "" {
		fmt.Fprintf(w, "\n%s\n", epilogue)
	}
}
