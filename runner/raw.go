package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const cannotCreateRaw = "cannot create the file for raw output: %w"

// checkRaw tells whether the file for the CLI's own output could be written, without touching it.
func checkRaw(path string) error {
	if path == "" {
		return nil
	}
	err := unix.Access(path, unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Access(filepath.Dir(path), unix.W_OK)
	} else if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
		err = unix.EISDIR
	}
	if err != nil {
		return fmt.Errorf(cannotCreateRaw, &fs.PathError{Op: "open", Path: path, Err: err})
	}
	return nil
}

func (r *run) openRaw() (*os.File, error) {
	path := r.options.Raw
	if path == "" && r.options.Debug {
		path = filepath.Join(r.dirs.Root, "raw.jsonl")
	}
	if path == "" {
		return nil, nil
	}
	file, err := r.createOutput(path)
	if err != nil {
		return nil, fmt.Errorf(cannotCreateRaw, err)
	}
	r.onTeardown(func() { _ = file.Close() })
	return file, nil
}

// createOutput creates a file. In the work directory an agent may have left something in its way, so there it
// neither follows a link out nor waits for the reader of a pipe.
func (p *plan) createOutput(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	target, _ := p.follow(path)
	name, err := filepath.Rel(p.workDir, target)
	if err != nil || !filepath.IsLocal(name) {
		return os.OpenFile(path, flags, 0o600)
	}
	root, err := os.OpenRoot(p.workDir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, flags|unix.O_NONBLOCK, 0o600)
}
