package env

import "strings"

const nameRule = "use letters, digits and underscores, and do not start with a digit"

var secretNames = []string{"*TOKEN*", "*SECRET*", "*PASSWORD*", "*_KEY", "SSH_AUTH_SOCK"}

// MarksSecret reports whether a variable of this name holds a secret. It ignores case, for the likes of npm_config__authToken.
func MarksSecret(name string) bool { return matchesAny(secretNames, strings.ToUpper(name)) }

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
