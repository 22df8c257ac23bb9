package workspace

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/agentrun-dev/agentrun/runner/workspace/git"
)

// A file is searched in windows, which overlap by more than any form of a variable's value is long.
const windowBytes, overlapBytes = 2 << 20, 512 << 10

// blotEncodedFiles takes the tokens out of the files that a patch for events has in git's binary encoding, which
// masking cannot see into. It reports whether there were any.
func (d *delivery) blotEncodedFiles(ctx context.Context, outbox *git.Outbox, sections []section) (bool, error) {
	blobs := map[string]bool{}
	for _, s := range sections {
		if s.encoded {
			blobs[s.blob] = true
		}
	}
	if d.lasting() || len(blobs) == 0 {
		return false, nil
	}
	window := make([]byte, windowBytes)
	return outbox.EditForPatch(ctx, blobs, func(file *os.File) (blotted bool, _ error) {
		for offset := int64(0); ; offset += windowBytes - overlapBytes {
			n, readErr := file.ReadAt(window, offset)
			if d.config.Masker.Blot(window[:n], minTokenBytes) {
				if _, err := file.WriteAt(window[:n], offset); err != nil {
					return false, err
				}
				blotted = true
			}
			if errors.Is(readErr, io.EOF) {
				return blotted, nil
			} else if readErr != nil {
				return false, readErr
			}
		}
	})
}
