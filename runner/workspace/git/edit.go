package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Editor may overwrite parts of a file, and reports whether it did.
type Editor func(io.ReaderAt, io.WriterAt) (bool, error)

// entry is a file in a tree.
type entry struct{ mode, blob, path string }

// EditForPatch gives edit a copy of each changed file whose content is one of blobs, and reports whether any now differs.
// Later patches have the edited files. The commits stay as they are.
func (o *Outbox) EditForPatch(ctx context.Context, blobs map[string]bool, edit Editor) (bool, error) {
	files, err := o.changedFiles(ctx)
	if err != nil {
		return false, err
	}
	edited, err := o.editCopies(ctx, slices.DeleteFunc(files, func(e entry) bool { return !blobs[e.blob] }), edit)
	if err != nil || len(edited) == 0 {
		return false, err
	}
	var index strings.Builder
	for _, e := range edited {
		fmt.Fprintf(&index, "%s %s\t%s\x00", e.mode, e.blob, e.path)
	}
	if _, err := o.git(ctx, "read-tree", o.patched()); err != nil {
		return false, err
	}
	if err := o.stream(ctx, strings.NewReader(index.String()), nil, "update-index", "-z", "--index-info"); err != nil {
		return false, err
	}
	before := o.editedTree
	o.editedTree, err = o.git(ctx, "write-tree")
	return o.editedTree != before, err
}

// patched returns what a patch leads to.
func (o *Outbox) patched() string { return cmp.Or(o.editedTree, o.Head) }

func (o *Outbox) changedFiles(ctx context.Context) (files []entry, err error) {
	changes, err := o.git(ctx, "diff-tree", "-r", "-z", "--diff-filter=d", cmp.Or(o.base, emptyTree), o.patched())
	// A change is ":OLD-MODE MODE OLD-BLOB BLOB STATUS" and then its path.
	for parts := strings.Split(changes, "\x00"); len(parts) > 2; parts = parts[2:] {
		fields := strings.Fields(parts[0])
		files = append(files, entry{mode: fields[1], blob: fields[3], path: parts[1]})
	}
	return files, err
}

// editCopies returns the files that edit changed, with their new blobs. One git copies them all, since there may
// be thousands and a stopping pod has little time.
func (o *Outbox) editCopies(ctx context.Context, files []entry, edit Editor) (edited []entry, err error) {
	copies, err := os.Create(filepath.Join(o.dir, "copies"))
	if err != nil {
		return nil, err
	}
	defer copies.Close()
	var blobs strings.Builder
	for _, e := range files {
		fmt.Fprintln(&blobs, e.blob)
	}
	if err := o.stream(ctx, strings.NewReader(blobs.String()), copies, "cat-file", "--batch=%(objectsize)"); err != nil {
		return nil, err
	}

	// Each copy is a line with its size, the content, and a newline.
	var offset, size int64
	for _, e := range files {
		if _, err := fmt.Fscanln(io.NewSectionReader(copies, offset, 32), &size); err != nil {
			return nil, fmt.Errorf("read the size of %q: %w", e.path, err)
		}
		offset += int64(len(fmt.Sprintln(size)))
		content := io.NewSectionReader(copies, offset, size)
		changed, err := edit(content, io.NewOffsetWriter(copies, offset))
		if err != nil {
			return nil, err
		}
		if changed {
			var blob strings.Builder
			if err := o.stream(ctx, content, &blob, "hash-object", "-w", "--stdin"); err != nil {
				return nil, err
			}
			edited = append(edited, entry{e.mode, strings.TrimSpace(blob.String()), e.path})
		}
		offset += size + 1
	}
	return edited, nil
}
