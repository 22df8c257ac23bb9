package workspace

import (
	"strings"
	"unicode/utf8"
)

// minTokenBytes is the length from which a secret cannot be in a patch by chance.
const minTokenBytes = 16

// section is the part of a patch for one file.
type section struct {
	start, size int64
	// blob is the ID of the file's new content.
	blob    string
	notUTF8 bool
	// unmaskable is set if masking its text would spoil the patch, or could miss a secret.
	unmaskable bool
	// encoded is set if it is in git's binary encoding. After forwardSize then comes the way back to the old content.
	encoded     bool
	forwardSize int64
}

// needsEncoding reports whether the section would not survive as text in an event.
func (s section) needsEncoding() bool { return s.notUTF8 || s.unmaskable }

// readSections finds each file by its header. No other line starts like one: a file's own lines have a prefix.
func (d *delivery) readSections(path string) (sections []section, pieces int, err error) {
	var offset int64
	atLineStart := true
	err = eachPiece(path, func(piece []byte) {
		pieces++
		for line := range strings.Lines(string(piece)) {
			if len(sections) == 0 || atLineStart && strings.HasPrefix(line, "diff --git ") {
				sections = append(sections, section{start: offset})
			}
			s := &sections[len(sections)-1]
			s.size, s.notUTF8 = s.size+int64(len(line)), s.notUTF8 || !utf8.ValidString(line)
			if atLineStart {
				s.noteStructure(line)
			}
			// Only a patch for events is masked.
			s.unmaskable = s.unmaskable || !d.lasting() && !d.maskable(line)
			offset, atLineStart = offset+int64(len(line)), line[len(line)-1] == '\n'
		}
	})
	return sections, pieces, err
}

func (s *section) noteStructure(line string) {
	switch {
	case strings.HasPrefix(line, "index "):
		_, blob, _ := strings.Cut(strings.TrimSpace(line), "..")
		s.blob, _, _ = strings.Cut(blob, " ")
	case line == "GIT binary patch\n":
		s.encoded = true
	case line == "\n" && s.encoded && s.forwardSize == 0:
		s.forwardSize = s.size
	}
}

// maskable reports whether an event may carry a line of a patch as text. The line must be whole, or a secret could
// straddle two events. Masking may replace a token in an added line, but neither anything in a line that has to match
// the base, nor a word such as "postgres" because it is also a password.
func (d *delivery) maskable(line string) bool {
	longest := d.config.Masker.Longest(line)
	return strings.HasSuffix(line, "\n") && (longest == 0 || longest >= minTokenBytes && line[0] == '+')
}
