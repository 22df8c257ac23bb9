package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentrun-dev/agentrun/runner/workspace/git"
	"github.com/agentrun-dev/agentrun/runner/workspace/store"
)

// minTokenBytes is the length from which a secret cannot be in a patch by chance.
const minTokenBytes = 16

// section is the part of a patch for one file.
type section struct {
	start, size   int64
	notUTF8       bool
	longestSecret int
	// blob is the ID of the file's new content, and encoded is set if the section has that in git's binary encoding.
	blob    string
	encoded bool
}

// needsEncoding reports whether the section would not survive as text in an event. JSON needs UTF-8, and masking
// must not replace a word such as "postgres" because it is also a password. One that holds a token stays text, to be masked.
func (s section) needsEncoding() bool {
	return s.notUTF8 || s.longestSecret > 0 && s.longestSecret < minTokenBytes
}

func (s *section) noteHeader(line []byte) {
	if ids, found := bytes.CutPrefix(line, []byte("index ")); found {
		_, blob, _ := strings.Cut(strings.TrimSpace(string(ids)), "..")
		s.blob, _, _ = strings.Cut(blob, " ")
	}
	s.encoded = s.encoded || string(line) == "GIT binary patch\n"
}

// draft is a patch in a scratch file.
type draft struct {
	*os.File
	sections []section
	// pieces is how many events it takes.
	pieces int
}

func (d *draft) discard() {
	d.Close()
	_ = os.Remove(d.Name()) // The scratch directory goes with the run.
}

// writePatch writes a patch that is valid UTF-8, and returns the number of its pieces.
// The file appears whole or not at all.
func (d *delivery) writePatch(ctx context.Context, outbox *git.Outbox) (pieces int, err error) {
	patch, err := d.draftText(ctx, outbox)
	if err != nil {
		return 0, err
	}
	defer patch.discard()
	if blotted, err := d.blotEncodedFiles(ctx, outbox, patch.sections); err != nil {
		return 0, err
	} else if blotted {
		if patch, err = d.draftText(ctx, outbox); err != nil {
			return 0, err
		}
		defer patch.discard()
	}
	if slices.ContainsFunc(patch.sections, func(s section) bool { return s.notUTF8 }) {
		return 0, errors.New("the patch is not UTF-8 text")
	}
	return patch.pieces, os.Rename(patch.Name(), d.patchPath())
}

// draftText returns git's usual patch, unless some file would not survive that as text.
func (d *delivery) draftText(ctx context.Context, outbox *git.Outbox) (*draft, error) {
	patch, err := d.draftPatch(func(to io.Writer) error { return outbox.WritePatch(ctx, to, git.Compact) })
	if err != nil || !slices.ContainsFunc(patch.sections, section.needsEncoding) {
		return patch, err
	}
	patch.discard()
	return d.draftPatch(func(to io.Writer) error { return d.writeMixed(ctx, to, outbox) })
}

// writeMixed encodes only the files that need it, since masking cannot see into the encoding.
func (d *delivery) writeMixed(ctx context.Context, to io.Writer, outbox *git.Outbox) error {
	text, err := d.draftPatch(func(to io.Writer) error { return outbox.WritePatch(ctx, to, git.ByFile) })
	if err != nil {
		return err
	}
	defer text.discard()
	encoded, err := d.draftPatch(func(to io.Writer) error { return outbox.WritePatch(ctx, to, git.Encoded) })
	if err != nil {
		return err
	}
	defer encoded.discard()
	if len(encoded.sections) != len(text.sections) {
		return errors.New("git's two forms of the patch have different files")
	}
	for i, s := range text.sections {
		from := text
		if s.needsEncoding() {
			from, s = encoded, encoded.sections[i]
		}
		if _, err := io.Copy(to, io.NewSectionReader(from, s.start, s.size)); err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) draftPatch(write func(io.Writer) error) (*draft, error) {
	file, err := os.CreateTemp(d.root.Path(store.Scratch), "patch")
	if err != nil {
		return nil, err
	}
	patch := &draft{File: file}
	if err = write(file); err == nil {
		patch.sections, patch.pieces, err = d.readSections(file.Name())
	}
	if err != nil {
		patch.discard()
		return nil, err
	}
	return patch, nil
}

// readSections finds each file by its header. No other line starts like one: a file's own lines have a prefix.
func (d *delivery) readSections(path string) (sections []section, pieces int, err error) {
	var offset int64
	atLineStart := true
	err = eachPiece(path, func(piece []byte) {
		pieces++
		for line := range bytes.Lines(piece) {
			if len(sections) == 0 || atLineStart && bytes.HasPrefix(line, []byte("diff --git ")) {
				sections = append(sections, section{start: offset})
			}
			s := &sections[len(sections)-1]
			if atLineStart {
				s.noteHeader(line)
			}
			s.size, s.notUTF8 = s.size+int64(len(line)), s.notUTF8 || !utf8.Valid(line)
			// Only a patch for events is masked.
			if !d.lasting() {
				s.longestSecret = max(s.longestSecret, d.config.Masker.Longest(string(line)))
			}
			offset, atLineStart = offset+int64(len(line)), line[len(line)-1] == '\n'
		}
	})
	return sections, pieces, err
}
