// Command agentrun runs a coding agent unattended, in a sandbox and within limits.
// It is the entrypoint of an AgentRun's pod, and works alone on any Linux machine.
package main

import (
	"os"

	"github.com/agentrun-dev/agentrun/runner/cli"
	"github.com/agentrun-dev/agentrun/runner/process"
)

// version is set by a release build, with -ldflags "-X main.version=...".
var version string

func main() {
	process.HideValues("--env")
	os.Exit(cli.Main(cli.Process{
		Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Version: version,
		Unfit: process.Protect(),
	}))
}
