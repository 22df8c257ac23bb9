package transcript

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/agentrun-dev/agentrun/internal/tarball"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Walk visits a conversation as a directory with the CLI's own files, the main one first. Files that the CLI has
// compressed are visited unpacked, so that they can be read and masked.
func (l Layout) Walk(stateDir, id string, visit tarball.Visitor) error {
	state, name, err := l.open(stateDir, id)
	if err != nil {
		return err
	}
	defer state.Close()
	parts := []string{name}
	if companion := filepath.Join(filepath.Dir(name), id); l.Companion && isRealDir(state, companion) {
		parts = append(parts, companion)
	}
	if err := visit.Directory(tarball.Top); err != nil {
		return err
	}
	for _, takes := range l.passes(id) {
		for _, part := range parts {
			err := tarball.Walk(stateDir, part, func(header *tar.Header, content io.Reader) error {
				if !takes(header) {
					return nil
				}
				header.Name = path.Join(path.Base(part), header.Name)
				return visitUnpacked(header, content, visit)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// pass chooses the entries of one walk.
type pass func(*tar.Header) bool

// passes returns the walks that put the main file first. One is enough unless the layout names that file.
func (l Layout) passes(id string) []pass {
	if l.Main == nil {
		return []pass{func(*tar.Header) bool { return true }}
	}
	pattern := l.Main(id)
	first := func(entry *tar.Header) bool {
		isMain, _ := path.Match(pattern, entry.Name) // An ID has no character that would spoil a pattern.
		return isMain || entry.Typeflag == tar.TypeDir
	}
	return []pass{first, func(entry *tar.Header) bool { return !first(entry) }}
}

func visitUnpacked(header *tar.Header, content io.Reader, visit tarball.Visitor) error {
	name, compressed := strings.CutSuffix(header.Name, ".zstd")
	if !compressed || header.Typeflag != tar.TypeReg {
		return visit(header, content)
	}
	limit := protocol.PartTranscript.MaxBytes()
	decoder, err := zstd.NewReader(io.LimitReader(content, limit), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(limit)))
	if err != nil {
		return err
	}
	defer decoder.Close()
	// A CLI that was killed leaves its last frame unfinished.
	text, err := io.ReadAll(io.LimitReader(decoder, limit+1))
	switch {
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("cannot unpack %q: %w", header.Name, err)
	case max(header.Size, int64(len(text))) > limit:
		return fmt.Errorf("%q unpacks to more than the limit of %d MiB", header.Name, limit>>20)
	}
	header.Name, header.Size = name, int64(len(text))
	return visit(header, bytes.NewReader(text))
}
