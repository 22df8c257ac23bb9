// Package lines reads a CLI's output line by line, in bounded memory however long a line is.
//
// What makes a line of JSON huge is a string in it: a tool's output, an image, an echoed prompt. So a line past
// the limit is not dropped. Its long strings are shortened, and it is still the same JSON.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	// MaxBytes is the length up to which a line is passed on unchanged, and at which any line is cut.
	MaxBytes = 4 << 20
	// endlessBytes is the length at which a line is taken for one that may never end.
	endlessBytes = 256 << 20
	// maxStringBytes is what is kept of each string in a longer line.
	maxStringBytes = 128 << 10
	// CutMark ends a string that was shortened.
	CutMark = " [cut by agentrun]"
)

// Each calls handle with every line of r, without its line ending, until r ends or fails.
// The slice is valid during the call only. shortened is set for a line that was longer than [MaxBytes].
// So that an endless line is noticed, handle also gets the start of one that is still unfinished after 256 MiB.
func Each(r io.Reader, handle func(line []byte, shortened bool)) error {
	reader := bufio.NewReaderSize(r, 64<<10)
	var long longLine
	for {
		piece, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			if long.write(piece); long.read >= endlessBytes && long.read-len(piece) < endlessBytes {
				handle(long.kept, true)
			}
			continue
		}
		shortened := false
		if len(long.kept) > 0 {
			long.write(piece)
			piece, shortened, long = long.kept, long.shortening, longLine{kept: long.kept[:0]}
		}
		if len(piece) > 0 {
			handle(bytes.TrimRight(piece, "\r\n"), shortened)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// HasCut reports whether a text that was decoded from a shortened line holds a string that lost its end.
func HasCut(text string) bool {
	const longestEscape = len(`\u0000`)
	return strings.LastIndex(text, CutMark) >= maxStringBytes/longestEscape
}

// longLine collects a line that does not fit the read buffer.
type longLine struct {
	read       int
	kept       []byte
	shortening bool

	inString, dropping bool
	stringBytes        int
	// escaped is set after a backslash, and hexDigits counts what is left of a \u escape.
	escaped   bool
	hexDigits int
}

func (l *longLine) write(piece []byte) {
	l.read += len(piece)
	if !l.shortening && len(l.kept)+len(piece) <= MaxBytes {
		l.kept = append(l.kept, piece...)
		return
	}
	if !l.shortening {
		whole := l.kept
		l.kept, l.shortening = nil, true
		l.shorten(whole)
	}
	l.shorten(piece)
}

func (l *longLine) shorten(piece []byte) {
	for _, b := range piece {
		if len(l.kept) >= MaxBytes {
			return
		}
		switch {
		case !l.inString:
			l.inString, l.stringBytes = b == '"', 0
		case l.escaped:
			l.escaped = false
			if b == 'u' {
				l.hexDigits = 4
			}
		case l.hexDigits > 0:
			l.hexDigits--
		case b == '"':
			l.inString, l.dropping = false, false
		default:
			l.escaped = b == '\\'
			if !l.dropping && l.stringBytes >= maxStringBytes && utf8.RuneStart(b) {
				l.kept, l.dropping = append(l.kept, CutMark...), true
			}
		}
		if !l.dropping {
			l.kept = append(l.kept, b)
			l.stringBytes++
		}
	}
}
