package git

import (
	"context"
	_ "embed"
	"os"
)

var (
	//go:embed stage.sh
	stageScript string
	//go:embed patch.sh
	patchScript string
)

// Patch returns a file with the work done in a checkout so far, for `git apply` on the base. It needs no right to
// write the checkout, so the agent may still be at work there. It takes Dir, Base and LeaveOut from snapshot.
func (c *Client) Patch(ctx context.Context, sandbox Sandbox, snapshot Snapshot, scratch string) (*os.File, error) {
	return c.confined(ctx, sandbox, Confined{
		Dir:  snapshot.Dir,
		Argv: append([]string{"/bin/sh", "-c", stageScript + patchScript, "patch"}, snapshot.LeaveOut...),
		Env:  []string{"GIT=" + c.Program, "BASE=" + snapshot.Base},
	}, scratch)
}
