// Package answer holds an agent's answer to a JSON Schema. No CLI can be trusted to: each exits 0 on prose.
package answer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const schemaURL = "agentrun:///schema"

// Schema is a JSON Schema that is known to be valid.
type Schema struct{ text []byte }

// Compile reads a schema, of draft 2020-12 unless it names another. It must stand alone: nothing is fetched.
func Compile(schema []byte) (*Schema, error) {
	if err := checkExponents(schema); err != nil {
		return nil, fmt.Errorf("the output schema %w", err)
	}
	s := &Schema{schema}
	if _, err := s.compile(jsonschema.NewCompiler()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Schema) compile(compiler *jsonschema.Compiler) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.text))
	if err != nil {
		return nil, fmt.Errorf("the output schema is not JSON: %w", err)
	}
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, fmt.Errorf("the output schema is not valid: %s", oneLine(err))
	}
	return compiled, nil
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a reference must point into the schema itself: move what it names under $defs")
}

// Validate returns the answer as compact JSON, if it satisfies the schema. It may stand in a Markdown code fence,
// as a model that was only asked for JSON often puts it.
func (s *Schema) Validate(answer string) (json.RawMessage, error) {
	var output bytes.Buffer
	if err := json.Compact(&output, []byte(unfenced(answer))); err != nil {
		return nil, fmt.Errorf("the answer is not JSON: %w", err)
	}
	if output.Len() > protocol.MaxResultBytes {
		return nil, fmt.Errorf("the answer is %d bytes, more than the limit of %d", output.Len(), protocol.MaxResultBytes)
	}
	if err := checkExponents(output.Bytes()); err != nil {
		return nil, fmt.Errorf("the answer %w", err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(output.Bytes()))
	if err != nil {
		return nil, err
	}
	err = s.judge(value)
	if mismatch, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		keepCauses(mismatch, maxCauses)
		return nil, fmt.Errorf("the answer does not satisfy the output schema: %s", oneLine(mismatch))
	} else if err != nil {
		return nil, err
	}
	return output.Bytes(), nil
}

func unfenced(answer string) string {
	const fence = "```"
	answer = strings.TrimSpace(answer)
	opening, rest, _ := strings.Cut(answer, "\n")
	if body, closed := strings.CutSuffix(rest, fence); closed && strings.HasPrefix(opening, fence) {
		return body
	}
	return answer
}

// oneLine flattens the validator's message: a heading that names the schema, then a tree of causes.
func oneLine(err error) string {
	var causes []string
	for line := range strings.Lines(err.Error()) {
		if cause, listed := strings.CutPrefix(strings.TrimSpace(line), "- "); listed {
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return err.Error()
	}
	return strings.Join(causes, "; ")
}
