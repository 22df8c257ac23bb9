package runnertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// MeasureMemory has GNU time start a command, because a child of this process would count from this process's own peak.
// Once the command has ended, peakMiB returns the peak RSS of the largest process among it and its descendants.
func MeasureMemory(t testing.TB, cmd *exec.Cmd) (peakMiB func() float64) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "peak")
	cmd.Path = "/usr/bin/time"
	if _, err := exec.LookPath(cmd.Path); err != nil {
		t.Fatalf("GNU time is not installed: run make tools (%v)", err)
	}
	cmd.Args = append([]string{cmd.Path, "--quiet", "--format", "%M", "--output", file}, cmd.Args...)
	return func() float64 {
		t.Helper()
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		if err != nil {
			t.Fatal(err)
		}
		return kib / 1024
	}
}
