package answer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/internal/outcome/answer"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func unmasked(text string) string { return text }

func TestCheck(t *testing.T) {
	schema, err := answer.Compile(t.Context(), []byte(`{
		"type": "object", "required": ["verdict"],
		"properties": {"verdict": {"$ref": "#/$defs/verdict"}, "count": {"type": "integer"}},
		"$defs": {"verdict": {"enum": ["approve", "reject"]}}}`))
	if err != nil {
		t.Fatal(err)
	}

	checked, err := schema.Check(t.Context(), "```json\r\n{\n\"verdict\": \"approve\", \"count\": 12345678901234567890}\n```\n", unmasked)
	if want := `{"verdict":"approve","count":12345678901234567890}`; err != nil || string(checked.Output) != want {
		t.Errorf("got %s, %v; want %s", checked.Output, err, want)
	}

	for text, want := range map[string]string{
		"I approve.":                     "the answer is not JSON",
		"":                               "the answer is not JSON",
		`{"verdict":"approve"} and more`: "the answer is not JSON",
		"```{\"verdict\":\"reject\"}\n{\"verdict\":\"approve\"}\n```": "the answer is not JSON",
		`{}`:                               `missing property 'verdict'`,
		`{"verdict":"maybe","count":1}`:    `at "/verdict"`,
		`{"verdict":"reject","count":1.5}`: `at "/count"`,
		`{"verdict":"reject","why":"` + strings.Repeat("x", protocol.MaxResultBytes) + `"}`: "more than the limit of 65536",
	} {
		checked, err := schema.Check(t.Context(), text, unmasked)
		if err == nil || checked.Output != nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s: got %.40s, %v; want one line with %q", text, checked.Output, err, want)
		}
	}
}

func TestTheLargestAnswerIsJudgedAgainstManyAlternatives(t *testing.T) {
	var kinds []string
	for i := range 30 {
		kinds = append(kinds, fmt.Sprintf(`{"type":"object","properties":{"kind":{"const":%d}},"required":["kind"]}`, i))
	}
	schema, err := answer.Compile(t.Context(), []byte(`{"items":{"oneOf":[`+strings.Join(kinds, ",")+`]}}`))
	if err != nil {
		t.Fatal(err)
	}
	const item = `{"kind":29},`
	if _, err := schema.Check(t.Context(), "["+strings.Repeat(item, protocol.MaxResultBytes/len(item)-1)+`{"kind":0}]`, unmasked); err != nil {
		t.Error(err)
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
		if _, err := answer.Compile(t.Context(), []byte(`{"$ref":"`+url+`"}`)); err == nil || !strings.Contains(err.Error(), "$defs") {
			t.Errorf("%s: got %v, want a refusal with the cure", url, err)
		}
	}
}

func TestAFaultShowsNoPartOfASecret(t *testing.T) {
	// A JSON Pointer would escape the slash, and cut the name.
	secret := "hunter2/" + strings.Repeat("x", 300)
	mask := func(text string) string { return strings.ReplaceAll(text, secret, "***") }
	for text, want := range map[string]string{
		`{"additionalProperties":false}`:     `at "/***": is not allowed`,
		`{"propertyNames":{"maxLength":10}}`: "in a value that holds a secret",
	} {
		schema, err := answer.Compile(t.Context(), []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := schema.Check(t.Context(), `{"`+secret+`":0}`, mask); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
