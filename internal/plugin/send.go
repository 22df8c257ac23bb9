package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/cmdline"
	"github.com/agentrun-dev/agentrun/internal/output"
	"github.com/agentrun-dev/agentrun/internal/settings"
)

// sendBackoff has tries enough for all of a run's messages to be sent at once, between the writes of its status.
var sendBackoff = wait.Backoff{Steps: 2 * v1alpha1.MaxMessages, Duration: 10 * time.Millisecond, Jitter: 10}

func (a *app) sendCommand() *cobra.Command {
	var detach bool
	cmd := &cobra.Command{
		Use:   "send RUN [TEXT] [options]",
		Short: "Send a message to a running agent",
		Long: "Send a message to a run's agent, and wait until the model has got it. Without\n" +
			"TEXT, or with -, the message is read from standard input.\n\n" +
			"The exit code is 0 if it was delivered, and 1 if it was not. Ctrl-C ends the\nwait, and does not take the message back.",
		Example: `  kubectl agentrun send fix-parser "Leave the lexer alone."
  kubectl agentrun send fix-parser --detach < review.md`,
		Args:              sendArguments,
		ValidArgsFunction: a.complete.runs(1, func(run *v1alpha1.AgentRun) bool { return settings.CheckNextMessage(run) == nil }),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readMessage(args[1:], a.stdin)
			if err != nil {
				return err
			}
			return a.withCluster(cmd, func(ctx context.Context, c *cluster) error { return a.send(ctx, c, args[0], text, detach) })
		},
	}
	flags := cmdline.NewGroup("Options")
	flags.BoolVarP(&detach, "detach", "d", false, "Return once the message is stored")
	a.addFlags(cmd, flags)
	return cmd
}

func sendArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 2 {
		return errors.New("the message is more than one argument: put it in quotes")
	}
	// readMessage judges the text.
	return arguments(1, 1)(cmd, args[:min(len(args), 1)])
}

func readMessage(arguments []string, stdin *os.File) (string, error) {
	switch {
	case len(arguments) == 1 && arguments[0] != "-":
		return arguments[0], checkMessage(arguments[0])
	case len(arguments) == 0 && output.IsTerminal(stdin):
		return "", errors.New("there is no message: give it after the run's name, or on standard input")
	}
	piped, err := io.ReadAll(io.LimitReader(stdin, v1alpha1.MaxMessageBytes+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the message: %w", err)
	}
	return strings.TrimRight(string(piped), "\r\n"), checkMessage(string(piped))
}

func checkMessage(text string) error {
	switch {
	case len(text) > v1alpha1.MaxMessageBytes:
		return fmt.Errorf("the message is larger than the limit of %d KiB", v1alpha1.MaxMessageBytes>>10)
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text")
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty: write what the agent should know")
	default:
		return nil
	}
}

// checkRoom says what the API server would, in plainer words.
func checkRoom(run *v1alpha1.AgentRun, text string) error {
	room := v1alpha1.MaxMessageBytes
	for _, message := range run.Spec.Messages {
		room -= len(message.Text)
	}
	if len(text) > room {
		return fmt.Errorf("a run's messages may have at most %d KiB of text in all, which leaves %d bytes: shorten this one", v1alpha1.MaxMessageBytes>>10, room)
	}
	return nil
}

func (a *app) send(ctx context.Context, c *cluster, name, text string, detach bool) error {
	run, err := c.getRun(ctx, name)
	if err != nil {
		return err
	}
	if run, err = c.send(ctx, run, text); err != nil {
		return fmt.Errorf("the message was not sent: %w", explain(err))
	}
	number := len(run.Spec.Messages)
	if detach {
		fmt.Fprintf(a.stdout, "message %d sent to %s\n", number, run.Name)
		return nil
	}
	a.say("message %d is sent, and waits for %s", number, awaitedBy(run))
	defer func() {
		if ctx.Err() != nil {
			a.say("the wait was interrupted, but message %d still stands: it cannot be taken back", number)
		}
	}()
	for current, err := range c.changes(ctx, run, func(err error) { a.say("%v", err) }) {
		if err != nil {
			return fmt.Errorf("message %d may not have been delivered: %w", number, err)
		}
		if state, why := current.MessageState(number); state == v1alpha1.MessageNotDelivered {
			return fmt.Errorf("message %d was not delivered: %s", number, why)
		} else if state == v1alpha1.MessageDelivered {
			break
		}
	}
	fmt.Fprintf(a.stdout, "message %d delivered to %s\n", number, run.Name)
	return nil
}

// awaitedBy says what has to happen before a run's model gets a message.
func awaitedBy(run *v1alpha1.AgentRun) string {
	switch status := run.Status; {
	case status.Reason == v1alpha1.ReasonQueued:
		return "the run to leave its queue and start"
	case status.Phase != v1alpha1.PhaseRunning:
		return "the run to start"
	case status.Runtime.SpeaksACP():
		return fmt.Sprintf("the agent to finish its present prompt, because %s takes no message sooner", status.Runtime)
	default:
		return "the agent's next turn"
	}
}

// send adds a message to a run, and returns the run with that as its last. The write names the version that it adds to,
// so senders cannot undo each other, and none adds to a run that has ended.
func (c *cluster) send(ctx context.Context, run *v1alpha1.AgentRun, text string) (current *v1alpha1.AgentRun, err error) {
	if err := checkMessage(text); err != nil {
		return nil, err
	}
	err = retry.RetryOnConflict(sendBackoff, func() error {
		current = &v1alpha1.AgentRun{}
		if err := c.api.Get(ctx, client.ObjectKeyFromObject(run), current); err != nil {
			return err
		}
		if current.UID != run.UID {
			return errDeleted
		}
		if err := cmp.Or(settings.CheckNextMessage(current), checkRoom(current, text)); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(current.DeepCopy(), client.MergeFromWithOptimisticLock{})
		current.Spec.Messages = append(current.Spec.Messages, v1alpha1.Message{Text: text})
		return c.api.Patch(ctx, current, patch)
	})
	return current, err
}
