package cli_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/cli"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

func TestAnUnfitProcessRejectsItsRun(t *testing.T) {
	for _, args := range [][]string{{"codex", "--prompt", "x"}, {"run", "--spec", "x"}} {
		var stdout bytes.Buffer
		code := cli.Main(cli.Process{Args: args, Stdout: &stdout, Stderr: io.Discard, Unfit: errors.New("no subreaper")})
		event, _ := protocol.Unmarshal(stdout.Bytes())
		if end, ok := event.(*protocol.End); !ok || code != protocol.ExitRejected || end.Detail != "no subreaper" {
			t.Errorf("%v: exit code %d after %s", args, code, &stdout)
		}
	}
}
