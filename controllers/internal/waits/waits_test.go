package waits_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
)

func TestAWaitEndsAndDoesNotBeginAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := waits.New[string](time.Minute)
		expect := func(key string, want time.Duration) {
			t.Helper()
			if got := w.Left(key, time.Now()); got != want {
				t.Errorf("%s has %v left, want %v", key, got, want)
			}
		}
		expect("first", time.Minute)
		time.Sleep(20 * time.Second)
		expect("first", 40*time.Second)
		expect("second", time.Minute)
		for range 10 {
			time.Sleep(50 * time.Minute)
			expect("first", 0)
		}
	})
}
