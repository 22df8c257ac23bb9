package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/runner/workspace/git"
	"github.com/agentrun-dev/agentrun/runner/workspace/store"
)

// maxPieceBytes keeps a piece of a patch within what an event's text may hold.
const maxPieceBytes = protocol.MaxResultBytes - 4<<10

// minTokenBytes is the length from which a secret cannot be in a patch by chance.
const minTokenBytes = 16

func (d *delivery) patchPath() string {
	return filepath.Join(d.root.Path(store.Diffs), d.UniqueName()+".patch")
}

func (d *delivery) emitDiff(ctx context.Context, outbox *git.Outbox) error {
	parts, err := d.writePatch(ctx, outbox)
	if err != nil {
		return err
	}
	part := 0
	return eachPiece(d.patchPath(), func(piece []byte) {
		part++
		d.emit(&protocol.Diff{Repository: d.URL, Part: part, Parts: parts, Patch: string(piece)})
	})
}

// writePatch writes a patch that is valid UTF-8, as JSON needs, and returns the number of its pieces.
// The file appears whole or not at all.
//
// A patch for events is the only copy of the work, and a database's password may be a word such as "postgres". So it
// is also encoded if masking would replace only such words in it. One that holds a token stays text, to be masked.
func (d *delivery) writePatch(ctx context.Context, outbox *git.Outbox) (pieces int, err error) {
	path := filepath.Join(d.root.Path(store.Scratch), "patch")
	for _, allBinary := range []bool{false, true} {
		file, err := os.Create(path)
		if err != nil {
			return 0, err
		}
		if err := errors.Join(outbox.WritePatch(ctx, file, allBinary), file.Close()); err != nil {
			return 0, errors.Join(err, os.Remove(path))
		}
		valid, longestSecret := true, 0
		pieces = 0
		err = eachPiece(path, func(piece []byte) {
			pieces++
			valid = valid && utf8.Valid(piece)
			if !allBinary && !d.lasting() {
				longestSecret = max(longestSecret, d.config.LongestSecret(string(piece)))
			}
		})
		if err != nil {
			return 0, err
		}
		if valid && (longestSecret == 0 || longestSecret >= minTokenBytes) {
			return pieces, os.Rename(path, d.patchPath())
		}
	}
	return 0, errors.New("the patch is not UTF-8 text")
}

func eachPiece(path string, visit func(piece []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Split(splitPiece)
	for scanner.Scan() {
		visit(scanner.Bytes())
	}
	return scanner.Err()
}

// splitPiece cuts after a line, so that masking sees each secret whole, and only a longer line between two characters.
func splitPiece(data []byte, atEOF bool) (int, []byte, error) {
	size := len(data)
	switch {
	case size > maxPieceBytes:
		if size = bytes.LastIndexByte(data[:maxPieceBytes], '\n') + 1; size == 0 {
			size = maxPieceBytes
			for size > maxPieceBytes-utf8.UTFMax && !utf8.RuneStart(data[size]) {
				size--
			}
		}
	case !atEOF || size == 0:
		return 0, nil, nil
	}
	return size, data[:size], nil
}
