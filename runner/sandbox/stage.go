package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agentrun-dev/agentrun/runner/process"
)

const stageArgument = "--agentrun-sandbox-stage"

// init takes over a process that was started as a stage. Waiting for main would run the
// initialisers of the program's other packages, which cost more than all the stage's own work.
func init() {
	if len(os.Args) != 2 || os.Args[1] != stageArgument {
		return
	}
	if err := runStage(); err != nil && !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	unix.Exit(0) // os.Exit(0) would linger for a second in a build with the race detector.
}

func runStage() error {
	if err := errors.Join(process.Seclude(), closeAllOnExec()); err != nil {
		return err
	}
	// Only the runner ends the stage. These signals are caught rather than ignored, because the
	// command would inherit an ignored one.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGCHLD, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)

	runner, err := newChannel(os.NewFile(channelFD, "channel"))
	if err != nil {
		return fmt.Errorf("the sandbox stage has no runner: %w", err)
	}
	var p plan
	if err := runner.Decode(&p); err != nil {
		return err
	}
	for range p.Listeners {
		if err := passListener(runner); err != nil {
			return fmt.Errorf("listen on 127.0.0.1: %w", err)
		}
	}

	var child *os.Process
	onDisposableThread(func() { child, err = confineAndStart(runner, &p) })
	if child != nil {
		supervise(runner, child, signals)
	}
	if os.Getpid() == 1 {
		return err // The kernel empties a PID namespace when its first process exits.
	}
	return errors.Join(err, process.KillChildren())
}

// closeAllOnExec keeps from the command the stage's descriptors, and any that the runner inherited.
func closeAllOnExec() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

func passListener(runner *channel) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return err
	}
	return runner.sendListener(fd)
}

// onDisposableThread runs f on a thread that ends with it.
func onDisposableThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // A goroutine that ends while locked takes its thread along.
		if unix.Gettid() != os.Getpid() {
			f()
			return
		}
		// The main thread cannot end, and the kernel judges signals to the process by its
		// restrictions. Holding it makes the next goroutine take another.
		defer runtime.UnlockOSThread()
		onDisposableThread(f)
	}()
	<-done
}

// confineAndStart restricts the calling thread and forks the command from it.
func confineAndStart(runner *channel, p *plan) (*os.Process, error) {
	if err := runner.sendResult(confineThread(p)); err != nil {
		return nil, err
	}
	var cmd command
	if err := runner.Decode(&cmd); err != nil {
		return nil, err
	}
	streams := []*os.File{os.NewFile(stdinFD, "stdin"), os.NewFile(stdoutFD, "stdout"), os.NewFile(stderrFD, "stderr")}
	child, err := os.StartProcess(cmd.Argv[0], cmd.Argv, &os.ProcAttr{
		Dir:   cmd.Dir,
		Env:   append([]string{}, cmd.Env...), // nil would mean the stage's own
		Files: streams,
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	for _, stream := range streams {
		stream.Close()
	}
	return child, runner.sendResult(err)
}

// supervise passes on the runner's signals and reaps orphans, until the command or the channel ends.
func supervise(runner *channel, child *os.Process, wake <-chan os.Signal) {
	hungUp := make(chan struct{})
	go func() {
		defer close(hungUp)
		var sig syscall.Signal
		for runner.Decode(&sig) == nil {
			// This goes by pidfd, so after the command's exit it fails and hits no one else.
			_ = child.Signal(sig)
		}
	}()
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		if pid == child.Pid && (status.Exited() || status.Signaled()) {
			_ = runner.Encode(exitCode(status)) // A runner that is gone needs no answer.
			return
		}
		if pid > 0 {
			continue
		}
		select {
		case <-wake:
		case <-hungUp:
			return
		}
	}
}

func exitCode(status unix.WaitStatus) int {
	if status.Signaled() {
		return signalledCode + int(status.Signal())
	}
	return status.ExitStatus()
}
