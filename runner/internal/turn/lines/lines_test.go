package lines_test

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentrun-dev/agentrun/runner/internal/turn/lines"
)

func read(t *testing.T, r io.Reader) []string {
	t.Helper()
	var got []string
	if err := lines.Each(r, func(line []byte, _ bool) { got = append(got, string(line)) }); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestLinesUpToTheLimitAreUnchanged(t *testing.T) {
	long := `"` + strings.Repeat("x", lines.MaxBytes-3) + `"`
	got := read(t, strings.NewReader("a\r\n\n"+long+"\nlast"))
	if want := []string{"a", "", long, "last"}; !slices.Equal(got, want) {
		t.Errorf("got %d lines, want %d equal ones", len(got), len(want))
	}
}

func TestAHugeLineStaysTheSameJSON(t *testing.T) {
	for _, unit := range []string{"x", "界", `\"`, `\\`, `\u754c`, `a\n`} {
		for padding := range 3 {
			huge := strings.Repeat("p", padding) + strings.Repeat(unit, lines.MaxBytes/len(unit)+1)
			got := read(t, strings.NewReader(`{"before":"a\"b","text":"`+huge+`","after":["c"]}`+"\nnext\n"))
			if len(got) != 2 || got[1] != "next" {
				t.Fatalf("%s: got %d lines, want the huge one and the next", unit, len(got))
			}
			var line struct {
				Before, Text string
				After        []string
			}
			if err := json.Unmarshal([]byte(got[0]), &line); err != nil {
				t.Fatalf("%s: %v", unit, err)
			}
			if line.Before != `a"b` || !slices.Equal(line.After, []string{"c"}) {
				t.Errorf("%s: the other fields became %q and %q", unit, line.Before, line.After)
			}
			if !strings.HasSuffix(line.Text, lines.CutMark) || strings.ContainsRune(line.Text, utf8.RuneError) {
				t.Errorf("%s: the string ends in %q, want a clean cut and the mark", unit, line.Text[len(line.Text)-30:])
			}
		}
	}
}

type endless byte

func (e endless) Read(buffer []byte) (int, error) {
	for i := range buffer {
		buffer[i] = byte(e)
	}
	return len(buffer), nil
}

func TestAHugeLineThatIsNotJSONIsCut(t *testing.T) {
	got := read(t, io.MultiReader(io.LimitReader(endless('x'), 8*lines.MaxBytes), strings.NewReader("\nnext\n")))
	if len(got) != 2 || len(got[0]) != lines.MaxBytes || got[1] != "next" {
		t.Errorf("got %d lines, the first of %d bytes", len(got), len(got[0]))
	}
}

func TestALineThatSeemsEndlessIsShownOnceAndStillComesWhole(t *testing.T) {
	got := read(t, io.MultiReader(strings.NewReader(`["`), io.LimitReader(endless('x'), 257<<20), strings.NewReader(`"]`)))
	if len(got) != 2 || got[0]+`"]` != got[1] || !json.Valid([]byte(got[1])) {
		t.Errorf("got %d lines, want the line's start and then all of it", len(got))
	}
}

func FuzzEach(f *testing.F) {
	for _, seed := range []string{"plain", "\"\\\n\u2028", "界😀", "\x00\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text += "."
		line, err := json.Marshal([]string{strings.Repeat(text, lines.MaxBytes/len(text)+1), "end"})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		if err := json.Unmarshal([]byte(read(t, strings.NewReader(string(line)))[0]), &got); err != nil || got[1] != "end" {
			t.Errorf("the shortened line is not the same JSON: %v", err)
		}
	})
}
