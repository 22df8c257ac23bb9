package answer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator has no limits of its own, and the agent chooses what it is given.
const (
	// maxExponent is past what any float64 needs.
	maxExponent = 1000
	// maxSteps ends a search that doubles with each level of the answer, as one through a recursive oneOf does.
	maxSteps = 1_000_000
	// maxCauses is more than a status message has room for.
	maxCauses = 50
)

// checkExponents refuses a number that is far longer than its text. The validator compares numbers exactly, so it
// would write one out in full, and on the largest it panics.
func checkExponents(document []byte) error {
	tokens := json.NewDecoder(bytes.NewReader(document))
	tokens.UseNumber()
	// Whoever parses the document reports its syntax.
	for token, malformed := tokens.Token(); malformed == nil; token, malformed = tokens.Token() {
		number, _ := token.(json.Number)
		if _, digits, found := strings.Cut(strings.ToLower(number.String()), "e"); found {
			if exponent, err := strconv.Atoi(digits); err != nil || exponent < -maxExponent || exponent > maxExponent {
				return fmt.Errorf("has the number %.40s, whose exponent is past the limit of %d", number, maxExponent)
			}
		}
	}
	return nil
}

var errOverrun = errors.New("judging the answer by the output schema takes too many steps: " +
	"in a recursive schema, choose between branches with if and then, not with oneOf or anyOf")

// meter is a keyword that every part of a schema has. It counts the validator's steps.
type meter struct{ steps int }

// meteredCompiler returns a compiler whose schema is good for one answer. Defer [catchOverrun] before using that.
func meteredCompiler() *jsonschema.Compiler {
	m, compiler := &meter{}, jsonschema.NewCompiler()
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "agentrun:///meter",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return m, nil },
	})
	return compiler
}

// Validate counts a step once for each level of the answer above it, since a mismatch keeps its whole path.
func (m *meter) Validate(ctx *jsonschema.ValidatorContext, _ any) {
	if m.steps += 1 + len(ctx.ValueLocation()); m.steps > maxSteps {
		panic(errOverrun) // The validator has no other way out.
	}
}

func catchOverrun(err *error) {
	switch cause := recover(); cause {
	case nil:
	case errOverrun:
		*err = errOverrun
	default:
		panic(cause)
	}
}

// keepCauses cuts a tree of causes down to its first few, and returns the room that is left.
func keepCauses(mismatch *jsonschema.ValidationError, room int) int {
	for i, cause := range mismatch.Causes {
		if room == 0 {
			mismatch.Causes = mismatch.Causes[:i]
			break
		}
		room = keepCauses(cause, room-1)
	}
	return room
}
