// Package killpoint kills a process between any two of its system calls, to test what a crash leaves on disk.
//
// A test starts a child that calls [Begin] and then does the work. [Run] traces the child and sends it SIGKILL at a given
// step, so the code under test needs no hooks. Only the main thread is traced: the child must do the work in an init
// function, or lock its goroutine to that thread in one.
package killpoint

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

// Begin tells the tracer that the steps count from here.
func Begin() {
	if err := syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGUSR1); err != nil {
		panic(err)
	}
}

// Run starts cmd and kills it when it has made that many system calls after [Begin].
// It returns false if cmd got to its end first.
func Run(t *testing.T, cmd *exec.Cmd, calls int) (killed bool) {
	t.Helper()
	runtime.LockOSThread() // The tracer is a thread, not a process.
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatalf("cannot start a traced child; this test needs ptrace: %v", err)
	}
	defer cmd.Process.Release() //nolint:errcheck // The loop has reaped it.

	pid, begun := cmd.Process.Pid, false
	for stops := 0; ; {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, 0, nil)
		switch {
		case err == syscall.EINTR:
			continue
		case err != nil:
			t.Fatal(err)
		case killed && status.Signaled():
			return true
		case status.Exited() && status.ExitStatus() == 0 && begun:
			return false
		case !status.Stopped():
			t.Fatalf("the child failed, or never called Begin: wait status %#x", status)
		case status.StopSignal() == syscall.SIGUSR1:
			begun = true
		case begun && status.StopSignal() == syscall.SIGTRAP:
			stops++ // One on the way into a call and one on the way out.
		}
		switch {
		case !begun:
			err = syscall.PtraceCont(pid, 0)
		case stops < 2*calls:
			err = syscall.PtraceSyscall(pid, 0)
		default:
			killed, err = true, syscall.Kill(pid, syscall.SIGKILL)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
