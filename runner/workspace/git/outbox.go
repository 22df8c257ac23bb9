package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// emptyTree is the ID that git gives a tree with no files.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Outbox is a bare repository that holds one run's work, on top of a cache. The work stays out of the cache itself,
// which every later checkout copies.
type Outbox struct {
	cache Cache
	dir   string
	base  string
	// editedTree, if set, takes the place of Head in patches.
	editedTree string
	// Head is the work's last commit.
	Head string
	// Aside is set if the work is not at the checkout's HEAD, which had none, but on a branch that the agent had left.
	Aside bool
}

// Receive unpacks a bundle of work done on base, in a new directory under scratch.
func (c Cache) Receive(ctx context.Context, bundle, base, scratch string) (*Outbox, error) {
	dir, err := os.MkdirTemp(scratch, "outbox")
	if err != nil {
		return nil, err
	}
	outbox := &Outbox{cache: c, dir: dir, base: base}
	if _, err := c.Client.local(ctx, dir, "init", "--quiet", "--bare", "--template=", "."); err != nil {
		return nil, err
	}
	if err := outbox.write("objects/info/alternates", filepath.Join(c.Dir, "objects")); err != nil {
		return nil, err
	}
	heads, err := outbox.git(ctx, "bundle", "unbundle", bundle)
	if err != nil {
		return nil, err
	}
	if outbox.Head, _, _ = strings.Cut(heads, " "); !isCommitID(outbox.Head) {
		return nil, errors.New("the bundle names no commit")
	}
	outbox.Aside = strings.HasSuffix(heads, " refs/agentrun/aside")
	return outbox, nil
}

// Touches reports whether any commit of the work changes one of paths.
func (o *Outbox) Touches(ctx context.Context, paths []string) (bool, error) {
	if len(paths) == 0 {
		return false, nil
	}
	args := []string{"--literal-pathspecs", "rev-list", "--max-count=1", "--full-history", o.Head}
	if o.base != "" {
		args = append(args, "^"+o.base)
	}
	commit, err := o.git(ctx, slices.Concat(args, []string{"--"}, paths)...)
	return commit != "", err
}

// Push makes the remote's branch point at the work, unless that would drop a commit from it.
func (o *Outbox) Push(ctx context.Context, branch string) error {
	source := o.cache.Source
	err := o.cache.Client.remote(ctx, source, o.dir, "--git-dir=.", "push", "--quiet", "--no-verify", "--no-follow-tags",
		"--no-signed", "--recurse-submodules=no", "--", source.URL, o.Head+":refs/heads/"+branch)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "(fetch first)"), strings.Contains(err.Error(), "(non-fast-forward)"):
		return fmt.Errorf("cannot push to %s: its branch %q has commits that this run lacks, and a push is never forced: "+
			"push to another branch, or start from that one", source.URL, branch)
	default:
		return fmt.Errorf("cannot push branch %q to %s: %w", branch, source.URL, err)
	}
}

// PatchForm is a way to write a patch.
type PatchForm int

const (
	// Compact is git's usual form, with renames.
	Compact PatchForm = iota
	// ByFile has a deletion and an addition for a file that was both renamed and changed.
	ByFile
	// Encoded has the sections of ByFile, all in git's binary encoding. It is ASCII whatever the files' character sets.
	Encoded
)

// WritePatch writes the difference between the base and the work, for `git apply`.
func (o *Outbox) WritePatch(ctx context.Context, to io.Writer, form PatchForm) error {
	attributes, renames := "", "--find-renames=100%"
	switch form {
	case Compact:
		renames = "--find-renames"
	case Encoded:
		attributes = "* -diff"
	case ByFile:
	}
	if err := o.write("info/attributes", attributes); err != nil {
		return err
	}
	return o.stream(ctx, nil, to, "diff-tree", "--patch", "--binary", renames, cmp.Or(o.base, emptyTree), o.patched())
}

func (o *Outbox) stream(ctx context.Context, from io.Reader, to io.Writer, args ...string) error {
	client := o.cache.Client
	return client.run(ctx, command{dir: o.dir, env: client.isolatedEnv(), stdin: from, stdout: to, args: append([]string{"--git-dir=."}, args...)})
}

func (o *Outbox) git(ctx context.Context, args ...string) (string, error) {
	return o.cache.Client.local(ctx, o.dir, append([]string{"--git-dir=."}, args...)...)
}

func (o *Outbox) write(name, line string) error {
	path := filepath.Join(o.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(line+"\n"), 0o600)
}
