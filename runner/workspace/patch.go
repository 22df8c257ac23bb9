package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/agentrun-dev/agentrun/runner/workspace/git"
	"github.com/agentrun-dev/agentrun/runner/workspace/store"
)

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
	compose := d.draftUTF8
	if !d.lasting() {
		compose = d.draftForEvents
	}
	patch, err := compose(ctx, outbox)
	if err != nil {
		return 0, err
	}
	defer patch.discard()
	if slices.ContainsFunc(patch.sections, func(s section) bool { return s.notUTF8 }) {
		return 0, errors.New("the patch is not UTF-8 text")
	}
	return patch.pieces, os.Rename(patch.Name(), d.patchPath())
}

// draftUTF8 returns git's usual patch, but with the files encoded that would not survive as text.
func (d *delivery) draftUTF8(ctx context.Context, outbox *git.Outbox) (*draft, error) {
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
