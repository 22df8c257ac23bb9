// Package store is a workspace's directory: who may use which part of it, and when a part goes.
//
//	.agentrun-workspace   the format's version; nothing is collected from a directory without it
//	repos/NAME.git        a repository's cache
//	logins/               refreshed login files
//	locks/                a file for each root and cache that is in use
//	runs/TASK/            an environment root; for a run that continued another, a link to that one's root
//	  work/ checkouts/ output/ home/ state/     the agent's; state/ is the CLI's
//	  bin/ .agentrun-task                       readable by the agent
//	  logs/ diffs/ sessions/ scratch/           the runner's
//	  provenance.json                           written first: who made the root, and what is in it
//	  gc.json                                   written last: when its run ended
//
// A run holds its root's lock from before the root exists until it has ended, and the collector takes the same lock
// before it looks at a root. So a root in use is never collected.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/agentrun-dev/agentrun/runner/workspace/lock"
)

const (
	format     = 1
	markerName = ".agentrun-workspace"
)

// Store is a workspace's directory.
type Store struct {
	// Dir is its real path.
	Dir string
}

// header leads every record in a store.
type header struct {
	Format int `json:"format"`
}

// Create opens the store in dir, and makes it if need be.
func Create(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	marker := filepath.Join(dir, markerName)
	if _, err := os.Stat(marker); errors.Is(err, fs.ErrNotExist) {
		if err := checkUnused(dir); err != nil {
			return nil, err
		}
		if err := writeRecord(marker, header{format}); err != nil {
			return nil, err
		}
	}
	store, err := Open(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"runs", "repos", "locks", "logins"} {
		if err := os.MkdirAll(filepath.Join(store.Dir, name), 0o700); err != nil {
			return nil, err
		}
	}
	return store, nil
}

// checkUnused refuses a directory in which the collector could take something of the user's for ours.
func checkUnused(dir string) error {
	for _, name := range []string{"runs", "repos", "locks"} {
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) == 0 {
			continue
		}
		// Another run may have made the store just now.
		if _, err := os.Stat(filepath.Join(dir, markerName)); err != nil {
			return fmt.Errorf("it is not a workspace, and already has a directory %q: name an empty directory", name)
		}
	}
	return nil
}

// Open opens an existing store. If dir holds none, the error wraps [fs.ErrNotExist].
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	if _, err := readRecord[header](filepath.Join(dir, markerName)); err != nil {
		return nil, err
	}
	return &Store{Dir: dir}, nil
}

// RootDir returns the root that a task works in, or would.
func (s *Store) RootDir(task string) string { return s.taskPath(s.rootOf(task)) }

// LoginsDir is where refreshed login files are kept.
func (s *Store) LoginsDir() string { return filepath.Join(s.Dir, "logins") }

// CacheDir returns the directory of the named repository cache.
func (s *Store) CacheDir(name string) string { return filepath.Join(s.Dir, "repos", name+".git") }

// LockCache waits for a cache's lock, and marks the cache as used.
func (s *Store) LockCache(ctx context.Context, name, holder string) (lock.Unlock, error) {
	unlock, err := lock.Wait(ctx, func() (lock.Unlock, error) { return s.lock("repo", name, holder) }, nil)
	if err == nil {
		_ = os.Chtimes(s.CacheDir(name), time.Time{}, time.Now()) // A cache that is missing is made with this time.
	}
	return unlock, err
}

func (s *Store) lock(kind, name, holder string) (lock.Unlock, error) {
	return lock.File(filepath.Join(s.Dir, "locks", kind+"-"+name), holder)
}

func (s *Store) taskPath(task string) string { return filepath.Join(s.Dir, "runs", task) }

// rootOf returns the name of the root that a task works in, or would.
func (s *Store) rootOf(task string) string {
	if target, err := os.Readlink(s.taskPath(task)); err == nil {
		return filepath.Base(target)
	}
	return task
}

func readRecord[T any](path string) (record T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return record, err
	}
	var version header
	if err := json.Unmarshal(content, &version); err != nil {
		return record, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if version.Format != format {
		return record, fmt.Errorf("%s has format %d, and this agentrun reads format %d: upgrade it", path, version.Format, format)
	}
	err = json.Unmarshal(content, &record)
	return record, err
}

func writeRecord[T any](path string, record T) error {
	content, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
