package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/agentrun-dev/agentrun/runner/workspace/git"
)

// A file is searched in windows, which overlap by more than any form of a variable's value is long.
const windowBytes, overlapBytes = 2 << 20, 512 << 10

// draftForEvents returns a patch with no token in git's binary encoding, which masking cannot see into.
func (d *delivery) draftForEvents(ctx context.Context, outbox *git.Outbox) (*draft, error) {
	patch, err := d.draftUTF8(ctx, outbox)
	if err != nil {
		return nil, err
	}
	blobs := map[string]bool{}
	for _, s := range patch.sections {
		if s.encoded {
			blobs[s.blob] = true
		}
	}
	if len(blobs) == 0 {
		return patch, nil
	}
	defer patch.discard()

	blotted, err := outbox.EditForPatch(ctx, blobs, d.blotter())
	if err != nil {
		return nil, err
	}
	if blotted {
		// The next draft may encode other files, so it is searched in its turn.
		return d.draftForEvents(ctx, outbox)
	}
	// The files' old content may hold a token too, and applying the patch does not need it.
	return d.draftPatch(func(to io.Writer) error {
		for _, s := range patch.sections {
			if _, err := io.Copy(to, io.NewSectionReader(patch, s.start, cmp.Or(s.forwardSize, s.size))); err != nil {
				return err
			}
		}
		return nil
	})
}

// blotter returns an editor that overwrites the tokens in a file.
func (d *delivery) blotter() git.Editor {
	window := make([]byte, windowBytes)
	return func(from io.ReaderAt, to io.WriterAt) (blotted bool, _ error) {
		for offset := int64(0); ; offset += windowBytes - overlapBytes {
			n, readErr := from.ReadAt(window, offset)
			if d.config.Masker.Blot(window[:n], minTokenBytes) {
				if _, err := to.WriteAt(window[:n], offset); err != nil {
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
	}
}
