package env

import (
	"strconv"
	"strings"
)

const nameRule = "use letters, digits and underscores, and do not start with a digit"

var secretNames = []string{"*TOKEN*", "*SECRET*", "*PASSWORD*", "*_KEY", "SSH_AUTH_SOCK"}

// MarksSecret reports whether a variable of this name holds a secret. It ignores case, for the likes of npm_config__authToken.
func MarksSecret(name string) bool { return matchesAny(secretNames, strings.ToUpper(name)) }

// holdsSecret reports whether a variable's value is to be masked. Masking a count, such as that of
// MAX_THINKING_TOKENS, would spoil every answer and patch with that number in it.
func holdsSecret(name, value string) bool {
	_, err := strconv.ParseUint(value, 10, 32)
	isCount := err == nil && strings.Contains(strings.ToUpper(name), "TOKENS")
	return MarksSecret(name) && !isCount
}

// isSetting reports whether a variable is addressed to the runner. Some hold a whole login file.
func isSetting(name string) bool { return strings.HasPrefix(name, "AGENTRUN_") }

func validName(name string) bool {
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
