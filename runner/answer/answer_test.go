package answer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/answer"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestValidate(t *testing.T) {
	schema, err := answer.Compile([]byte(`{
		"type": "object", "required": ["verdict"],
		"properties": {"verdict": {"$ref": "#/$defs/verdict"}, "count": {"type": "integer"}},
		"$defs": {"verdict": {"enum": ["approve", "reject"]}}}`))
	if err != nil {
		t.Fatal(err)
	}

	output, err := schema.Validate("```json\n{\n\"verdict\": \"approve\", \"count\": 12345678901234567890}\n```\n")
	if want := `{"verdict":"approve","count":12345678901234567890}`; err != nil || string(output) != want {
		t.Errorf("got %s, %v; want %s", output, err, want)
	}

	for text, want := range map[string]string{
		"I approve.":                       "the answer is not JSON",
		"":                                 "the answer is not JSON",
		`{"verdict":"approve"} and more`:   "the answer is not JSON",
		`{}`:                               "missing property 'verdict'",
		`{"verdict":"maybe","count":"a"}`:  "at '/verdict'",
		`{"verdict":"reject","count":1.5}`: "at '/count'",
		`{"verdict":"reject","why":"` + strings.Repeat("x", protocol.MaxResultBytes) + `"}`: "more than the limit of 65536",
	} {
		output, err := schema.Validate(text)
		if err == nil || output != nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s: got %.40s, %v; want one line with %q", text, output, err, want)
		}
	}
}

func TestNumbersAreExactUpToALimit(t *testing.T) {
	schema, err := answer.Compile([]byte(`{"items":{"minimum":0,"multipleOf":0.01,"not":{"const":9007199254740993}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{`[0.07]`, `[9007199254740992]`, `[1e1000, "1e1001"]`} {
		if _, err := schema.Validate(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range []string{`[1e1001]`, `[1E-1001]`, `[1e999999999]`, `[{"a":1e+99999999999999999999}]`} {
		if _, err := schema.Validate(text); err == nil || !strings.Contains(err.Error(), "past the limit of 1000") {
			t.Errorf("%s: got %v, want the limit", text, err)
		}
	}
}

// tree returns a schema that the validator can judge only by trying six kinds of node at every level.
func tree(t *testing.T, keywords string) *answer.Schema {
	t.Helper()
	var kinds []string
	for _, kind := range "abcdef" {
		kinds = append(kinds, fmt.Sprintf(`{"properties": {"child": {"$ref": "#"}, "kind": {"const": "%c"}}}`, kind))
	}
	schema, err := answer.Compile([]byte(`{` + keywords + `"oneOf": [` + strings.Join(kinds, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func nested(depth int, leaf string) string {
	return strings.Repeat(`{"kind":"f","child":`, depth) + `{"kind":"` + leaf + `"}` + strings.Repeat("}", depth)
}

func TestADeepTreeIsJudged(t *testing.T) {
	for _, draft := range []string{"", `"$schema": "http://json-schema.org/draft-07/schema#",`} {
		schema := tree(t, draft)
		if _, err := schema.Validate(nested(200, "b")); err != nil {
			t.Errorf("%s a right tree: %.200v", draft, err)
		}
		if _, err := schema.Validate(nested(200, "z")); err == nil || !strings.Contains(err.Error(), "does not satisfy") || len(err.Error()) > 16<<10 {
			t.Errorf("%s a wrong leaf: got %.200v, want a short mismatch", draft, err)
		}
	}
}

func TestJudgingIsBounded(t *testing.T) {
	for keywords, depth := range map[string]int{"": 3000, `"unevaluatedProperties": false,`: 60} {
		if _, err := tree(t, keywords).Validate(nested(depth, "z")); err == nil || !strings.Contains(err.Error(), "too many steps") {
			t.Errorf("%s at depth %d: got %.200v, want the limit", keywords, depth, err)
		}
	}
}

func TestTheLargestAnswerIsJudgedAgainstManyAlternatives(t *testing.T) {
	var kinds []string
	for i := range 30 {
		kinds = append(kinds, fmt.Sprintf(`{"type":"object","properties":{"kind":{"const":%d}},"required":["kind"]}`, i))
	}
	schema, err := answer.Compile([]byte(`{"items":{"oneOf":[` + strings.Join(kinds, ",") + `]}}`))
	if err != nil {
		t.Fatal(err)
	}
	const item = `{"kind":29},`
	if _, err := schema.Validate("[" + strings.Repeat(item, protocol.MaxResultBytes/len(item)-1) + `{"kind":0}]`); err != nil {
		t.Error(err)
	}
}

func TestCompileRefusesABadSchema(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":`:                   "not JSON",
		`{"type":"integr"}`:          "at '/type'",
		`{"$ref":"#/$defs"}`:         "not valid",
		`{"multipleOf":1e999999999}`: "past the limit of 1000",
	} {
		if _, err := answer.Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func TestCompileFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema was fetched") }))
	defer server.Close()
	local := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(local, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL, "file://" + local} {
		if _, err := answer.Compile([]byte(`{"$ref":"` + url + `"}`)); err == nil || !strings.Contains(err.Error(), "$defs") {
			t.Errorf("%s: got %v, want a refusal with the cure", url, err)
		}
	}
}
