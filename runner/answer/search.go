package answer

import (
	"errors"
	"reflect"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// maxSteps ends a search that remembering cannot shorten.
const maxSteps = 1_000_000

var errOverrun = errors.New("judging the answer by the output schema takes too many steps: " +
	"in a recursive schema, choose between branches with if and then, not with oneOf or anyOf")

// contextual are the keywords under which a verdict is not all that a reference gives, or depends on the way to it.
var contextual = []string{"unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef"}

// search is the judging of one answer. The validator alone tries every branch of a recursive oneOf at every level,
// in time and memory that grow as a power of the answer's depth. A search remembers what each reference said of
// each value, and counts its steps.
type search struct {
	parts      []*jsonschema.Schema
	contextual bool
	verdicts   map[trial]bool
	steps      int
}

// trial is one schema applied to one object or array, which its address stands for.
type trial struct {
	schema *jsonschema.Schema
	value  uintptr
}

// judge returns the validator's error for a value, or errOverrun.
func (s *Schema) judge(value any) (err error) {
	search := &search{verdicts: map[trial]bool{}}
	compiler := jsonschema.NewCompiler()
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "agentrun:///search", Compile: search.join})
	compiled, err := s.compile(compiler)
	if err != nil {
		return err
	}
	search.interpose()
	defer func() {
		if search.steps > maxSteps {
			_, err = recover(), errOverrun
		}
	}()
	return compiled.Validate(value)
}

// join makes the search a keyword of one part of the schema.
func (s *search) join(ctx *jsonschema.CompilerContext, keywords map[string]any) (jsonschema.SchemaExt, error) {
	s.parts = append(s.parts, ctx.Enqueue(nil))
	for _, keyword := range contextual {
		if _, used := keywords[keyword]; used {
			s.contextual = true
		}
	}
	return s, nil
}

// Validate counts a step once for each level of the answer above it, since a mismatch keeps its whole path.
func (s *search) Validate(ctx *jsonschema.ValidatorContext, _ any) {
	if s.steps += 1 + len(ctx.ValueLocation()); s.steps > maxSteps {
		panic(errOverrun) // The validator has no other way out.
	}
}

// interpose leads each $ref through a [reference].
func (s *search) interpose() {
	for _, part := range s.parts {
		if target := part.Ref; target != nil && !s.contextual {
			part.Ref = &jsonschema.Schema{Location: target.Location, Extensions: []jsonschema.SchemaExt{reference{s, target}}}
		}
	}
}

// reference applies its target to each object or array only once.
type reference struct {
	search *search
	target *jsonschema.Schema
}

func (r reference) Validate(ctx *jsonschema.ValidatorContext, value any) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Map && v.Kind() != reflect.Slice {
		r.apply(ctx, value)
		return
	}
	key := trial{r.target, v.Pointer()}
	if valid, known := r.search.verdicts[key]; !known {
		r.search.verdicts[key] = r.apply(ctx, value)
	} else if !valid {
		ctx.AddError(&kind.Reference{Keyword: "$ref", URL: r.target.Location})
	}
}

func (r reference) apply(ctx *jsonschema.ValidatorContext, value any) (valid bool) {
	err := ctx.Validate(r.target, value, nil)
	if err != nil {
		ctx.AddErr(err)
	}
	return err == nil
}
