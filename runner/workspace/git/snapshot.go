package git

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed snapshot.sh
var snapshotScript string

// Sandbox runs programs as the agent ran, without a network.
type Sandbox interface {
	// Run returns once the program and all its descendants have ended, with an error unless it exited with 0.
	Run(ctx context.Context, program Confined) error
}

// Confined is a program for a [Sandbox]. It may write Dir and TempDir.
type Confined struct {
	Dir, TempDir   string
	Argv, Env      []string
	Stdout, Stderr *os.File
}

// Snapshot describes how to take the work out of a checkout.
type Snapshot struct {
	// Dir is the checkout, in which no process runs any more.
	Dir string
	// Base is "" if the repository was empty.
	Base string
	// Spare, if set, is a copy of the cache whose .git stands in for the checkout's. Only the files count then,
	// as far as they can be read.
	Spare string
	// Commit also puts the commit of the uncommitted edits on the checkout's branch.
	Commit  bool
	Message string
	Authors Authors
	// LeaveOut lists paths, relative to Dir, that are not the agent's work.
	LeaveOut []string
}

// Snapshot returns the path of a bundle of the work done in a checkout, or "" if there was none.
// scratch is an empty directory of the runner's.
func (c *Client) Snapshot(ctx context.Context, sandbox Sandbox, snapshot Snapshot, scratch string) (bundle string, err error) {
	author, message := snapshot.Authors.Author, snapshot.Message
	if coAuthor := snapshot.Authors.CoAuthor.String(); coAuthor != "" {
		message = strings.TrimSpace(message) + "\n\nCo-authored-by: " + coAuthor
	}
	env := []string{
		"GIT=" + c.Program, "BASE=" + snapshot.Base, "MESSAGE=" + message, "COMMIT=" + strconv.FormatBool(snapshot.Commit),
		"SPARE=" + snapshot.Spare, "GIT_AUTHOR_NAME=" + author.Name, "GIT_AUTHOR_EMAIL=" + author.Email,
		"GIT_COMMITTER_NAME=" + author.Name, "GIT_COMMITTER_EMAIL=" + author.Email,
	}
	argv := append([]string{"/bin/sh", "-c", stageScript + snapshotScript, "snapshot"}, snapshot.LeaveOut...)
	output, err := c.confined(ctx, sandbox, Confined{Dir: snapshot.Dir, TempDir: snapshot.Spare, Argv: argv, Env: env}, scratch)
	if err != nil {
		return "", err
	}
	defer output.Close()
	info, err := output.Stat()
	if err != nil || info.Size() == 0 {
		return "", err
	}
	return output.Name(), nil
}

// IgnoredDirectories lists the directories that git ignores in a checkout, relative to it. The agent can shape the answer.
func (c *Client) IgnoredDirectories(ctx context.Context, sandbox Sandbox, dir, scratch string) ([]string, error) {
	output, err := c.confined(ctx, sandbox, Confined{Dir: dir, Argv: []string{
		c.Program, "--git-dir=.git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory",
	}}, scratch)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	list, err := io.ReadAll(io.NewSectionReader(output, 0, 1<<20))
	var dirs []string
	for name := range strings.SplitSeq(string(list), "\x00") {
		if dir, isDir := strings.CutSuffix(name, "/"); isDir {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// confined runs a program and returns the file with its output, which the program could reach by its descriptor only.
func (c *Client) confined(ctx context.Context, sandbox Sandbox, program Confined, scratch string) (*os.File, error) {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	program.TempDir = cmp.Or(program.TempDir, filepath.Join(dir, "tmp"))
	if err := os.MkdirAll(program.TempDir, 0o700); err != nil {
		return nil, err
	}
	// A pipe, because a file could not take the message that the disk is full.
	stderr, stderrWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderrWriter.Close()
	program.Stderr = stderrWriter
	messages := make(chan []byte, 1)
	go func() {
		defer stderr.Close()
		var last tail
		_, _ = io.Copy(&last, stderr)
		messages <- last.text
	}()
	if program.Stdout, err = os.Create(filepath.Join(dir, "stdout")); err != nil {
		return nil, err
	}
	path := slices.DeleteFunc(slices.Clone(c.Environ), func(entry string) bool { return !strings.HasPrefix(entry, "PATH=") })
	program.Env = slices.Concat(program.Env, path, noConfiguration, []string{"LC_ALL=C", "TMPDIR=" + program.TempDir})

	if err := sandbox.Run(ctx, program); err != nil {
		program.Stdout.Close()
		stderrWriter.Close()
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("git: %s", cmp.Or(summarize(<-messages), err.Error())))
	}
	return program.Stdout, nil
}
