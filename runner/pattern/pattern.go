// Package pattern has regular expressions that cost a run nothing unless it uses them.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy is regexp.MustCompile, put off until the expression is first used.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
