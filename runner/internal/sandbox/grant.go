package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentrun-dev/agentrun/internal/fspath"
	"github.com/agentrun-dev/agentrun/runner/internal/sandbox/landlock"
)

// grant turns the plan's paths and ports into Landlock's rules.
func (p *plan) grant(set landlock.Ruleset) error {
	for _, r := range p.paths {
		var err error
		switch r.Access {
		case writable:
			err = set.AllowPath(r.Path, p.ABI.AllRights())
		case readOnly:
			err = p.paths.grantReading(set, r.Path)
		case hidden:
		}
		if err != nil {
			return err
		}
	}
	switch {
	case !p.guardsPorts():
		return nil
	case p.OnlyPorts:
		return set.AllowPorts(p.Ports...)
	default:
		return set.AllowPortsExcept(p.Ports)
	}
}

// guardsPorts reports whether there is a rule for ports, and Landlock is to enforce it.
func (p *plan) guardsPorts() bool { return len(p.Ports) > 0 && p.ABI >= landlock.ABIPorts }

// grantReading grants path, except for what is hidden beneath it. Landlock can only grant, so a
// directory on the way to a hidden path is granted entry by entry.
func (r rules) grantReading(set landlock.Ruleset, path string) error {
	var names []string
	for _, beneath := range r {
		// What is hidden inside a writable directory is left to bubblewrap's mounts.
		if beneath.Access == hidden && fspath.WithinClean(beneath.Path, path) {
			if _, granted := r.writableAbove(beneath.Path); !granted {
				name, _, _ := strings.Cut(strings.TrimPrefix(beneath.Path[len(path):], "/"), "/")
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return set.AllowPath(path, landlock.Read)
	}
	if err := set.AllowPath(path, landlock.List); err != nil {
		return err
	}
	entries, _ := os.ReadDir(path) // What cannot be listed is not granted.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if child := filepath.Join(path, name); r.covering(child).Path != child {
			if err := r.grantReading(set, child); err != nil {
				return err
			}
		}
	}
	return nil
}
