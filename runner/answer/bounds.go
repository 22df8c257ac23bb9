package answer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator has no limits of its own, and the agent chooses what it is given.
const (
	// maxExponent is past what any float64 needs.
	maxExponent = 1000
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
