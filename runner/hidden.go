package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/fspath"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/runner/runtime/registry"
)

// homeCredentials are where programs usually keep their credentials, under a home directory.
var homeCredentials = []string{
	".ssh", ".aws", ".gnupg", ".kube", ".netrc", ".git-credentials", ".config/git/credentials", ".docker", ".config/gh", ".config/gcloud",
}

// planHidden lists what the agent may not read.
func (p *plan) planHidden() error {
	p.hide("/run/secrets", "/var/run/secrets", p.spec.Credentials.APIKey.Path, p.spec.Credentials.OAuthToken.Path)
	// An env file may hold the model's key.
	p.hide(p.spec.Environment.Files...)

	if pod := p.spec.Pod; pod != nil {
		// A pod's HOME is the agent's own, and what is mounted there is meant for it.
		p.hide(pod.TerminationLog)
		p.hide(pod.Private...)
	} else {
		p.hideUsersCredentials()
	}

	for _, path := range p.spec.Sandbox.DenyRead {
		if path == "" || strings.HasPrefix(path, "~") {
			return fmt.Errorf("cannot deny reading %q: give a path, with the home directory written out", path)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.workDir, path)
		}
		for _, needed := range []string{p.workDir, p.scratchParent} {
			if fspath.Within(needed, realPath(path)) {
				return fmt.Errorf("cannot deny reading %s: the run needs %s", path, needed)
			}
		}
		p.hidden = appendNew(p.hidden, filepath.Clean(path))
	}
	return nil
}

func (p *plan) hideUsersCredentials() {
	for _, home := range slices.Compact([]string{p.ownVariable("HOME"), p.session.Path("HOME")}) {
		if home == "" {
			continue
		}
		for _, name := range homeCredentials {
			p.hide(filepath.Join(home, name))
		}
	}
	for _, other := range registry.All() {
		if userState := other.Info().UserState; userState != nil {
			p.hide(userState(p.session)...)
		}
	}
}

// hide adds paths, also those that are missing now and may appear during the run. It passes over special files,
// such as a pipe that has been read.
func (p *plan) hide(paths ...string) {
	for _, path := range paths {
		info, missing := os.Stat(path)
		if path == "" || missing == nil && !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		target, err := filepath.Abs(path)
		if missing == nil {
			target = realPath(target)
		}
		if err == nil && target != p.workDir {
			p.hidden = appendNew(p.hidden, target)
		}
	}
}

// installation returns what has to stay readable of a hidden directory that the CLI is installed in,
// such as ~/.claude/local. A workspace is no such place: the exception would show every run on it.
func (p *plan) installation() []string {
	var readable []string
	executables := []string{p.executable, realPath(p.executable)}
	for _, hidden := range p.hidden {
		if p.files != nil && slices.Contains(p.files.Hidden(), hidden) {
			continue
		}
		for _, executable := range executables {
			if inside, ok := strings.CutPrefix(executable, hidden+"/"); ok && !slices.Contains(p.spec.Sandbox.DenyRead, hidden) {
				top, _, _ := strings.Cut(inside, "/")
				readable = appendNew(readable, filepath.Join(hidden, top))
			}
		}
	}
	return readable
}

// deniedReads returns the hidden paths, if anything hides them.
func (p *plan) deniedReads(backend protocol.Backend) []string {
	if backend == protocol.BackendNone {
		return []string{}
	}
	return append([]string{}, p.hidden...)
}

// realPath resolves the links in a path, or returns one that does not exist as it is.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
