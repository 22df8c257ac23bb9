// Package warmup shortens the start of the program that imports it. Nothing depends on what it does.
//
// The other packages' initialisers take a quarter of a short run, on one processor; most of that is the JSON Schema
// library's. This package imports so little that it is initialised before them, and has another processor do
// meanwhile what the run would otherwise stop for.
package warmup

import (
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"
)

func init() {
	putOffCollection()
	go func() {
		mapHeap()
		// The first request for a signal starts two threads.
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, unix.SIGCHLD)
		signal.Stop(signals)
		// Before its first process, package os starts a trial one to learn whether pidfds work.
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Release()
		}
	}()
}

// putOffCollection lets the heap grow further during the first second. The initialisers leave it just short of its
// first garbage collection, which would otherwise fall into the agent's start.
func putOffCollection() {
	usual := debug.SetGCPercent(200)
	time.AfterFunc(time.Second, func() { debug.SetGCPercent(usual) })
}

// mapHeap takes the page faults for the part of the heap that every run fills. It changes no memory's content.
func mapHeap() {
	const filled, step = 3 << 20, 128 << 10
	// A large allocation starts on a page, at the heap's end.
	end := reflect.ValueOf(make([]byte, 64<<10)).Pointer()
	for offset := uintptr(0); offset < filled; offset += step {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, end+offset, step, unix.MADV_POPULATE_WRITE)
	}
}
