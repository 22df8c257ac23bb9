package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Editor may change a file, and reports whether it did.
type Editor func(*os.File) (bool, error)

// EditForPatch gives edit a copy of each changed file whose content is one of blobs, and reports whether it changed any.
// Later patches have the edited files. The commits stay as they are.
func (o *Outbox) EditForPatch(ctx context.Context, blobs map[string]bool, edit Editor) (edited bool, err error) {
	changes, err := o.git(ctx, "diff-tree", "-r", "-z", "--diff-filter=d", cmp.Or(o.base, emptyTree), o.Head)
	if err != nil || changes == "" {
		return false, err
	}
	for change := range slices.Chunk(strings.Split(strings.TrimSuffix(changes, "\x00"), "\x00"), 2) {
		// The first of the two is ":OLD-MODE MODE OLD-BLOB BLOB STATUS".
		fields, path := strings.Fields(change[0]), change[1]
		mode, blob := fields[1], fields[3]
		if !blobs[blob] {
			continue
		}
		replacement, err := o.editBlob(ctx, blob, edit)
		if err != nil {
			return false, err
		}
		if replacement == blob {
			continue
		}
		if !edited {
			if _, err := o.git(ctx, "read-tree", o.Head); err != nil {
				return false, err
			}
		}
		if _, err := o.git(ctx, "update-index", "--cacheinfo", mode+","+replacement+","+path); err != nil {
			return false, err
		}
		edited = true
	}
	if edited {
		o.editedTree, err = o.git(ctx, "write-tree")
	}
	return edited, err
}

// editBlob returns the ID of a blob's content after edit.
func (o *Outbox) editBlob(ctx context.Context, blob string, edit Editor) (string, error) {
	const name = "edited"
	file, err := os.Create(filepath.Join(o.dir, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := o.stream(ctx, file, "cat-file", "blob", blob); err != nil {
		return "", err
	}
	if changed, err := edit(file); err != nil || !changed {
		return blob, err
	}
	return o.git(ctx, "hash-object", "-w", "--no-filters", name)
}
