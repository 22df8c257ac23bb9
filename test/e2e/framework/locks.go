package framework

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// The processes on this machine take turns on the cluster by file locks.
const (
	useLock = "e2e"
	// queueLock is held while waiting for useLock, or else a stream of sharers would keep an owner out for ever.
	queueLock = "e2e-queue"
	// deployLock is hack/deploy's.
	deployLock = "deploy"
)

// sharers are this process's parallel tests, which hold one lock between them.
var sharers struct {
	sync.Mutex
	count int
	lock  *flock.Flock
}

func shareCluster(t testing.TB) {
	t.Helper()
	sharers.Lock()
	defer sharers.Unlock()
	if sharers.count == 0 {
		defer acquire(t, queueLock, (*flock.Flock).Lock).Close()
		sharers.lock = acquire(t, useLock, (*flock.Flock).RLock)
	}
	sharers.count++
	t.Cleanup(func() {
		sharers.Lock()
		defer sharers.Unlock()
		if sharers.count--; sharers.count == 0 {
			sharers.lock.Close()
		}
	})
}

func ownCluster(t testing.TB) {
	t.Helper()
	defer acquire(t, queueLock, (*flock.Flock).Lock).Close()
	for _, name := range []string{useLock, deployLock} {
		lock := acquire(t, name, (*flock.Flock).Lock)
		t.Cleanup(func() { lock.Close() })
	}
}

func acquire(t testing.TB, name string, take func(*flock.Flock) error) *flock.Flock {
	t.Helper()
	dir := filepath.Join(toolbox.Dir(), "..", "locks")
	must(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, name))
	must(t, take(lock))
	return lock
}
