package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agentrun-dev/agentrun/internal/fspath"
	"github.com/agentrun-dev/agentrun/runner/internal/loopback"
	"github.com/agentrun-dev/agentrun/runner/internal/sandbox/landlock"
	"github.com/agentrun-dev/agentrun/runner/internal/sandbox/seccomp"
	"github.com/agentrun-dev/agentrun/runner/internal/sandbox/stage"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

const landlockCure = "use Linux 6.12 or later, or 6.1 in a pod, with landlock among its security modules and allowed by the container's seccomp profile"

// devices are all of /dev that the command may open. The rest would give root the disks.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}

// sharedDirs are the directories that the command would share with the user's other programs. It gets
// each only if those programs have nothing in it, as in a pod: /dev/pts holds the user's terminals.
var sharedDirs = []string{"/dev/pts", "/dev/shm"}

func prepareLandlock(cfg *Config, paths rules, abi landlock.ABI) (*plan, error) {
	if abi == 0 {
		return nil, &BackendError{Cause: "Landlock is not available", Cure: landlockCure}
	}
	if err := checkABI(abi, cfg.InPod); err != nil {
		return nil, err
	}
	for _, alias := range cfg.Aliases {
		if !fspath.Same(alias.Dir, alias.At) {
			return nil, &BackendError{Cause: fmt.Sprintf("Landlock cannot show %q at %q", alias.Dir, alias.At), Cure: "use bubblewrap"}
		}
	}
	p := &plan{backend: protocol.BackendLandlock, paths: paths.with(deviceRules()...)}
	if len(cfg.Serves) == 0 {
		p.paths = p.paths.with(sharedDirRules()...)
	}
	p.Settings = stage.Settings{
		Confine: true, Remount: paths[0].Access != writable, ABI: abi,
		Seccomp: seccomp.Policy{SharedNetwork: true, NoIPC: !cfg.InPod, NoTCP: cfg.Offline},
	}
	p.Writable = atEachPath(p.paths.writableTrees(), cfg.Aliases)
	for _, r := range p.paths {
		if dir, found := p.paths.writableAbove(r.Path); found && r.Access != writable {
			return nil, &BackendError{
				Cause: fmt.Sprintf("Landlock cannot keep %q %s inside the writable %q", r.Path, r.Access, dir),
				Cure:  "move it out of that directory, or use bubblewrap",
			}
		}
	}
	var err error
	if p.Seccomp.NoUnixSockets, err = unguardedSockets(paths, abi); err != nil {
		return nil, err
	}
	if p.Ports, p.OnlyPorts, err = portRule(cfg); err != nil {
		return nil, err
	}
	p.Seccomp.StandIns, err = standIns(abi, p.Ports)
	return p, err
}

// portRule returns the ports that are closed to the command, or else the only ones that are open.
func portRule(cfg *Config) (ports []uint16, only bool, err error) {
	if cfg.Offline {
		return nil, false, nil // It gets no TCP socket, which spares a rule for each of 65,000 ports.
	}
	if len(cfg.Serves) > 0 {
		return slices.Concat(cfg.Serves, cfg.Ports), true, nil
	}
	listening, err := loopback.Listening()
	return slices.DeleteFunc(listening, func(port uint16) bool { return slices.Contains(cfg.Ports, port) }), false, err
}

// writableTrees returns the paths that need a writable mount of their own. A device can be written on a read-only one.
func (r rules) writableTrees() (trees []string) {
	for _, candidate := range r {
		_, covered := r.writableAbove(candidate.Path)
		if device := candidate.Kind == file && fspath.Within(candidate.Path, "/dev"); candidate.Access == writable && !covered && !device {
			trees = append(trees, candidate.Path)
		}
	}
	return trees
}

func deviceRules() rules {
	r := rules{{"/dev", hidden, directory}}
	for _, device := range devices {
		r = append(r, rule{resolve(device).Path, writable, file})
	}
	return r
}

func sharedDirRules() (r rules) {
	for _, dir := range sharedDirs {
		entries, err := os.ReadDir(dir)
		inUse := slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			return entry.Name() != "ptmx" && unix.Access(filepath.Join(dir, entry.Name()), unix.W_OK) == nil
		})
		if err == nil && !inUse {
			r = append(r, rule{resolve(dir).Path, writable, directory})
		}
	}
	return r
}
