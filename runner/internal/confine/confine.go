// Package confine decides what each step of a run may read, write and reach. The run's security rests on its two lists:
// [Hidden] names what no step may read, and [Allow] gives each kind of step its rights. The sandbox enforces them.
package confine

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/agentrun-dev/agentrun/runner/internal/host"
	"github.com/agentrun-dev/agentrun/runner/internal/scratch"
)

// Paths are the directories of one run, and what is hidden from all its steps.
type Paths struct {
	Host host.Host
	// WorkDir is where the agent starts. It is "" in a dry run that would have to make it.
	WorkDir string
	// Home is the HOME that the run has for itself, or "" if the agent has another, which is no part of a set-up's result.
	Home string
	// Temp is the run's temporary directories, and TempParent the directory for those of all this user's runs.
	Temp       scratch.Dirs
	TempParent string
	// Writable and ReadOnly are the agent's other parts of a workspace.
	Writable, ReadOnly []string
	// Mirrors holds the history of the checkouts, or is "".
	Mirrors string
	// OffersRepositories is set if the agent may ask for more repositories.
	OffersRepositories bool
	// Aliases show some of the directories at other paths, where the steps then work.
	Aliases []Alias
	// ServicePorts and ForwardPorts are on a step's localhost.
	ServicePorts, ForwardPorts []uint16

	// Hidden lists what no step may read.
	Hidden []string
	// Installation lists the CLI's own files in hidden directories, which stay readable.
	Installation []string
}

// TemporaryOutput returns the output directory of a pod's run that has an archive and no workspace.
func (p Paths) TemporaryOutput() string { return filepath.Join(p.TempParent, "output") }

// Kind is a kind of step.
type Kind int

// The kinds.
const (
	// Agent is the agent's CLI.
	Agent Kind = iota
	// Git is git in a checkout that the agent has left.
	Git
	// ReadingGit is git in a checkout where the agent may be at work.
	ReadingGit
	// Setup is the script whose result may be cached.
	Setup
	// Script is any other script of the user's: the set-up that always runs, or verify.
	Script
	// Server is one of the run's services.
	Server
)

// Step is a command of a run.
type Step struct {
	Kind Kind
	// Dir is the checkout, and TempDir a directory of the step's own. The agent has the run's.
	Dir, TempDir string
	// Writable lists a server's own directories.
	Writable []string
}

// Service is one of the runner's servers. They are a step's only ways out.
type Service int

// The services.
const (
	// Gateway leads to the model.
	Gateway Service = iota
	// Proxy leads to the hosts that the network policy allows.
	Proxy
	// Repositories answers `agentrun repo`.
	Repositories
)

// Access is what a step may do. It may read whatever is not hidden. Of two paths, the longer one decides.
type Access struct {
	// Dir is where the step starts.
	Dir                        string
	Writable, ReadOnly, Hidden []string
	Aliases                    []Alias
	// PrivateTmp asks for a /tmp of the step's own, where the back end can make one.
	PrivateTmp bool
	Reach      []Service
	// Ports are those on its localhost that lead to a service or a forward.
	Ports []uint16
	// Offline is set if it has no use even for servers of its own.
	Offline bool
}

// Allow returns what a step may read, write and reach.
func Allow(run Paths, step Step) Access {
	access := Access{
		Dir:      run.Seen(step.Dir),
		Aliases:  run.Aliases,
		ReadOnly: slices.Concat(run.Installation, given(run.Mirrors)),
		Hidden:   slices.Concat([]string{run.TempParent}, scratch.Parents(filepath.Dir(run.TempParent)), run.Hidden),
		Offline:  step.Kind == Git || step.Kind == ReadingGit,
	}
	// The agent may have put a git work tree in any of these, so git reads them all.
	agentsOwn := slices.Concat(given(run.WorkDir), run.Writable, given(run.Temp.Temp))

	switch step.Kind {
	case Agent:
		access = access.inWorkDir(run, step.Kind, run.Temp.Temp, run.Temp.State)
		access.Reach = []Service{Gateway, Proxy}
		if run.OffersRepositories {
			access.Reach = append(access.Reach, Repositories)
		}
	case Setup, Script:
		access = access.inWorkDir(run, step.Kind, step.TempDir)
		access.Reach = []Service{Proxy}
	case Server:
		access.Dir, access.Ports, access.PrivateTmp = run.Seen(run.WorkDir), run.ServicePorts, run.Host.HasUser
		access.Writable = append([]string{step.TempDir}, step.Writable...)
		access.ReadOnly = slices.Concat(access.ReadOnly, given(run.WorkDir, run.Home))
	case Git:
		access.Writable = []string{step.TempDir, step.Dir}
		access.ReadOnly = slices.Concat(access.ReadOnly, slices.DeleteFunc(agentsOwn, func(dir string) bool { return dir == step.Dir }))
	case ReadingGit:
		// The checkout gets no rule of its own: a live agent could swap it for a link to what is hidden.
		access.Writable = []string{step.TempDir}
		access.ReadOnly = slices.Concat(access.ReadOnly, agentsOwn)
	}
	return access
}

// inWorkDir adds the rights that the agent and the scripts have in common. own lists the step's private directories.
func (a Access) inWorkDir(run Paths, kind Kind, own ...string) Access {
	a.Dir, a.Ports, a.PrivateTmp = cmp.Or(run.Seen(run.WorkDir), "/"), run.ForwardPorts, run.Host.HasUser
	a.Writable = slices.Concat(given(run.WorkDir), run.Writable, given(own...), run.Host.Writable)
	if run.Home != "" && !slices.Contains(a.Writable, run.Home) {
		a.Writable = append(a.Writable, run.Home)
	}
	a.ReadOnly = slices.Concat(a.ReadOnly, run.ReadOnly)
	if kind != Setup {
		a.Ports = slices.Concat(run.ServicePorts, run.ForwardPorts)
	}
	return a
}

// given returns those of paths that are not "".
func given(paths ...string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" })
}
