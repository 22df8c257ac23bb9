package conformance

import (
	"bytes"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

const closedSchema = `{
	"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
	"properties": {"verdict": {"type": "integer"}}, "required": ["verdict"], "additionalProperties": false
}`

func TestSchemaAnswer(t *testing.T) {
	cases := map[string]struct{ schema, answer string }{
		"closed": {closedSchema, `{"verdict":42}`},
		"modern": {`{
			"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
			"properties": {"verdict": {"$ref": "#/$defs/pair"}, "link": {"type": "string", "format": "uri", "x-note": 1}},
			"$defs": {"pair": {"type": "array", "prefixItems": [{"type": "integer"}], "items": {"type": "string"}}}
		}`, `{"verdict":[42,"yes"]}`},
		"generated": {`{
			"title": "Review", "type": "object", "$defs": {"Score": {"type": "integer", "minimum": 0}},
			"properties": {"verdict": {"anyOf": [{"$ref": "#/$defs/Score"}, {"type": "null"}], "default": null}}
		}`, `{"verdict":42}`},
		"array": {`{"type":"array","items":{"type":"integer","description":"verdict"}}`, `[42]`},
	}
	eachRuntime(t, func(t *testing.T, runtime string) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				job := runnertest.New(t, runtime, fakemodel.Output(c.answer))
				if name == "closed" {
					record(t, job, "schema")
				}
				result := job.Run("--output-schema", job.WriteFile("schema.json", c.schema))

				expect(t, job, result, protocol.StatusFinished)
				expectEqual(t, "the output", string(result.End.Output), c.answer)
				if !bytes.Contains(job.Model.Calls()[0].Body, []byte("verdict")) {
					t.Error("the model was not shown the schema")
				}
			})
		}
	})
}

func TestProseFailsASchema(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		job := runnertest.New(t, runtime, fakemodel.Say("The verdict is 42."))
		result := job.Run("--output-schema", job.WriteFile("schema.json", closedSchema))

		expect(t, job, result, protocol.StatusFailed)
		expectEqual(t, "the reason", result.End.Reason, protocol.ReasonInvalidOutput)
		expectEqual(t, "the output", string(result.End.Output), "")
	})
}
