package jsonschema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxCauses is as many as a status message has room for.
const maxCauses = 5

// fault is what is wrong with a value. Compiling and judging both stop at the first.
type fault struct {
	at      *value
	problem string
	// causes are the faults under a choice of which no branch fits. They have none of their own.
	causes []*fault
}

// noBranchFits keeps the deepest of the branches' faults: the branch that got furthest is likely the one that was meant.
func noBranchFits(at *value, problem string, branches []*fault) *fault {
	var causes []*fault
	for _, branch := range branches {
		if branch.causes == nil {
			causes = append(causes, branch)
		}
		for _, cause := range branch.causes {
			if !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
		slices.SortStableFunc(causes, func(a, b *fault) int { return cmp.Compare(b.at.depth, a.at.depth) })
		causes = causes[:min(len(causes), maxCauses)]
	}
	return &fault{at, problem, causes}
}

func (f *fault) String() string {
	var text strings.Builder
	if f.at.parent != nil {
		fmt.Fprintf(&text, "at %.500q: ", f.at.pointer())
	}
	text.WriteString(f.problem)
	for _, cause := range f.causes {
		text.WriteString("; " + cause.String())
	}
	return text.String()
}
