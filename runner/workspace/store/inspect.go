package store

import (
	"os"
	"path/filepath"
)

// Ended reports whether the last run in a task's root went through to its end. Then its diffs are those of the files.
func (s *Store) Ended(task string) bool {
	_, err := os.Stat(filepath.Join(s.RootDir(task), gcName))
	return err == nil
}
