package runtime

import (
	"encoding/json"
	"strings"
)

// InstructedPrompt returns the prompt and, if there is a schema, a request to answer by it.
// It is for a CLI that has no option for the schema.
func (s Setup) InstructedPrompt() string {
	if s.Schema == nil {
		return s.Prompt
	}
	return s.Prompt + "\n\nWhen the work is done, your last message must be one JSON value and nothing else: " +
		"no prose and no code fence. It must be valid against this JSON Schema:\n" + string(s.Schema)
}

// Answer returns the JSON value that text consists of, or nil if it is anything else or no schema was set.
// Models often fence the value although told not to, so one code fence around it is accepted.
func (s Setup) Answer(text string) json.RawMessage {
	if s.Schema == nil {
		return nil
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "```") && strings.HasSuffix(text, "```") {
		_, body, _ := strings.Cut(text, "\n")
		text = strings.TrimSpace(strings.TrimSuffix(body, "```"))
	}
	if !json.Valid([]byte(text)) {
		return nil
	}
	return json.RawMessage(text)
}
