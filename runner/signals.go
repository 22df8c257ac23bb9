package runner

import (
	"context"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// interrupts turns the runner's signals into things that a run can wait for.
type interrupts struct {
	// ctx ends at the first signal.
	ctx context.Context
	// again is closed at the second.
	again chan struct{}
	done  chan struct{}
}

type signalError syscall.Signal

func (e signalError) Error() string { return "received " + unix.SignalName(syscall.Signal(e)) }

func watchSignals(signals <-chan os.Signal) *interrupts {
	ctx, cancel := context.WithCancelCause(context.Background())
	watch := &interrupts{ctx: ctx, again: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer cancel(nil)
		select {
		case signal := <-signals:
			cancel(signalError(signal.(syscall.Signal)))
		case <-watch.done:
			return
		}
		select {
		case <-signals:
			close(watch.again)
		case <-watch.done:
		}
	}()
	return watch
}

func (i *interrupts) stop() { close(i.done) }

// received returns the first signal, or 0.
func (i *interrupts) received() syscall.Signal {
	signal, _ := errors.AsType[signalError](context.Cause(i.ctx))
	return syscall.Signal(signal)
}

// interruptibly stops waiting for work when ctx ends. It is for work with no effects that can block in a way that
// no context reaches, such as opening a named pipe.
func interruptibly[T any](ctx context.Context, work func() (*T, error)) (*T, error) {
	var (
		result *T
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		result, err = work()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
