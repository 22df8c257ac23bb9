package codex

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// strictSchema has the keywords that OpenAI's strict structured outputs are sure to accept.
type strictSchema struct {
	Type                 string
	Title, Description   string
	Enum                 []json.RawMessage
	Items                *strictSchema
	Properties           map[string]strictSchema
	Required             []string
	AdditionalProperties *bool
}

// isStrict reports whether --output-schema can take the schema. The CLI asks for strict mode, in which the API
// refuses the whole call over an optional property, an open object or a keyword that it does not know.
func isStrict(schema json.RawMessage) bool {
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.DisallowUnknownFields()
	var root strictSchema
	return decoder.Decode(&root) == nil && root.Type == "object" && root.closed(0)
}

func (s strictSchema) closed(depth int) bool {
	const maxDepth = 10
	switch {
	case s.Type == "" || depth >= maxDepth:
		return false
	case s.Type == "array":
		return s.Items != nil && s.Items.closed(depth+1)
	case s.Type != "object":
		return true
	}
	for _, property := range s.Properties {
		if !property.closed(depth + 1) {
			return false
		}
	}
	return s.Properties != nil && s.AdditionalProperties != nil && !*s.AdditionalProperties &&
		slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required)))
}
