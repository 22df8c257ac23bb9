// Package waits bounds how long a controller waits for something that may never come.
package waits

import (
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
)

// memory is how long a wait that is over is remembered after the last question, so that it does not begin again.
const memory = time.Hour

// Waits gives each key the same time. It counts from the first question, because the times in an object are by other clocks.
type Waits[Key comparable] struct {
	limit     time.Duration
	deadlines *cache.Expiring
}

// New returns waits that each last for limit.
func New[Key comparable](limit time.Duration) Waits[Key] {
	return Waits[Key]{limit, cache.NewExpiring()}
}

// Left returns how much longer a key may be waited for, or zero.
func (w Waits[Key]) Left(key Key, now time.Time) time.Duration {
	deadline, found := w.deadlines.Get(key)
	if !found {
		deadline = now.Add(w.limit)
	}
	left := max(0, deadline.(time.Time).Sub(now))
	if !found || left == 0 {
		w.deadlines.Set(key, deadline, left+memory)
	}
	return left
}
