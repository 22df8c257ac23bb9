package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interrupts delivers the requests to stop a run, each as SIGINT or SIGTERM. The runner kills at the second.
type interrupts chan os.Signal

// catchSignals takes over, for the rest of the process's life, the signals that would end it before it has
// cleaned up. They are caught and not ignored, because the agent would inherit that.
func catchSignals() interrupts {
	stop := make(interrupts, 2)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)

	// With SIGPIPE caught, a write to a closed standard output returns an error.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// A closing terminal sends several hangups, which make one request. Under nohup they make none.
	if !signal.Ignored(syscall.SIGHUP) {
		hangup := make(chan os.Signal, 1)
		signal.Notify(hangup, syscall.SIGHUP)
		go func() {
			<-hangup
			stop.request()
		}()
	}
	return stop
}

// stopRequested returns a context that ends at the first of the signals that stop a run.
func stopRequested() (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

func (stop interrupts) request() {
	select {
	case stop <- syscall.SIGTERM:
	default:
	}
}

// exitCodeFor is the shell's convention for a process that a signal ended.
func exitCodeFor(received os.Signal) int {
	number, _ := received.(syscall.Signal)
	return 128 + int(number)
}
