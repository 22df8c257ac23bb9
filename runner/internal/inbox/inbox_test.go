package inbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

type told []string

func (t *told) Warn(err error) { *t = append(*t, err.Error()) }

func (t *told) Emit(event protocol.Event) {
	message := event.(*protocol.Message)
	*t = append(*t, fmt.Sprint(message.Text, " ", message.State))
}

func TestAKnownMessageStaysAsItIsWhateverTheFileHolds(t *testing.T) {
	var events told
	path := filepath.Join(t.TempDir(), "messages")
	in := New(&protocol.Spec{Pod: &protocol.Pod{Messages: &protocol.Messages{File: protocol.File{Path: path}}}}, &events)
	for _, step := range []struct {
		content string
		through int
	}{
		{``, 0},
		{`[{"number":1,"text":"a"}]`, 1},
		{`[]`, 1},
		{`[{"number":1,"text":"edited"},{"number":2,"text":"b"}]`, 2},
		{`[{"number":1},{"number":2},{"number":4}]`, 2},
		{strings.Repeat(" ", protocol.MaxMessageFileBytes) + `[{"number":1},{"number":2},{"number":3}]`, 2},
		{`[{"num`, 2},
	} {
		if err := os.WriteFile(path, []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, through := in.Take(); through != step.through {
			t.Errorf("after %.60s, %d are taken, want %d", step.content, through, step.through)
		}
	}
	in.Deliver(1)
	in.Deliver(1)
	in.Rewind(false)
	if text, _ := in.Take(); !strings.HasPrefix(text, "Message 2 from the user:\nb\n") {
		t.Errorf("the next process is told %q", text)
	}
	in.Close()
	if want := (told{"a delivered", "b late", "the list of messages cannot be read: unexpected end of JSON input"}); !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}

func TestANewConversationGetsAMessageAgainWithNoSecondEvent(t *testing.T) {
	var events told
	path := filepath.Join(t.TempDir(), "messages")
	if err := os.WriteFile(path, []byte(`[{"number":1,"text":"a"},{"number":2,"text":"b"}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	in := New(&protocol.Spec{Pod: &protocol.Pod{Messages: &protocol.Messages{File: protocol.File{Path: path}}}}, &events)
	for range 2 {
		if text, _ := in.Take(); !strings.HasPrefix(text, "Message 1 ") {
			t.Errorf("the conversation is told %q", text)
		}
		in.Deliver(1)
		in.Rewind(true)
	}
	in.Close()
	if want := (told{"a delivered", "b late"}); !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{``, `null`, `[null]`, `[{"number":1,"text":"a"},{"number":2}]`, `[{"number":2}]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		list, _ := parse(content)
		for i, message := range list {
			if message.Number != i+1 {
				t.Errorf("message %d is in place %d", message.Number, i+1)
			}
		}
	})
}
