// Command agentrun runs a coding agent unattended, in a sandbox and within limits.
// It is the entrypoint of an AgentRun's pod, and works alone on any Linux machine.
package main

import (
	"os"
	"runtime/debug"
	"time"

	"github.com/agentrun-dev/agentrun/runner/cli"
	"github.com/agentrun-dev/agentrun/runner/process"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

func main() {
	putOffCollection()
	process.HideValues("--env")
	os.Exit(cli.Main(cli.Process{
		Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Version: version,
		Unfit: process.Protect(),
	}))
}

// putOffCollection lets the heap grow further during the first second. The packages' initialisers leave it just short
// of its first garbage collection, which would otherwise fall into the agent's start.
func putOffCollection() {
	usual := debug.SetGCPercent(200)
	time.AfterFunc(time.Second, func() { debug.SetGCPercent(usual) })
}
