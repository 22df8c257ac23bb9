package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// removeRoot removes a root, whose lock is held, and the links to it. The provenance goes last, so that a removal that
// is cut short leaves something that the next collection knows as ours.
func (s *Store) removeRoot(name string) error {
	dir := s.taskPath(name)
	provenance, _ := readRecord[Provenance](filepath.Join(dir, provenanceName))
	// The conversation goes first, so that no run continues on half of the files.
	for _, part := range append([]string{Sessions, State}, parts...) {
		if err := removeAll(dir, part); err != nil {
			return err
		}
	}
	for _, task := range provenance.Tasks {
		if task.ID != name && s.rootOf(task.ID) == name {
			if err := os.Remove(s.taskPath(task.ID)); err != nil {
				return err
			}
		}
	}
	return removeAll(filepath.Dir(dir), name)
}

// removeAll removes name from dir without leaving dir, whatever links lie in the way. Unlike [os.RemoveAll] it also
// removes read-only directories, such as those of Go's module cache.
func removeAll(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	if err := root.RemoveAll(name); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = fs.WalkDir(root.FS(), name, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // What this cannot mend, the removal reports.
		}
		return nil
	})
	return root.RemoveAll(name)
}
