// Package fspath compares paths by their text. It follows no link.
package fspath

import "path/filepath"

// Within reports whether path is dir or lies beneath it.
func Within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
