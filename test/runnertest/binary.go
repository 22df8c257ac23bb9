// Package runnertest runs the real agentrun program, as a user would, against the scripted model.
//
//	func TestMain(m *testing.M) { runnertest.Main(m) }
//
//	func TestAnswer(t *testing.T) {
//		job := runnertest.New(t, "codex", fakemodel.Shell("ls"), fakemodel.Say("Done."))
//		result := job.Run("--max-turns", "5")
//		result.Expect(protocol.StatusFinished)
//		result.ExpectUsage(job.Model.Calls().Tokens())
//	}
//
// A job has a cleared environment, with a HOME, a TMPDIR and a work directory of its own. Every run is checked for
// what holds at any ending: one end event, last, with the process's exit code; tools and subagents in pairs;
// and the key in no output.
package runnertest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// binDir is where Main has the program built.
var binDir string

// Main runs a package's tests, and then removes the program. Call it from TestMain.
func Main(m *testing.M) { Suite{m}.Run() }

// Suite is for a TestMain that has to hand the tests to another package's Main.
type Suite struct{ *testing.M }

// Run does what [Main] does, and returns the exit code.
func (s Suite) Run() int {
	var err error
	if binDir, err = os.MkdirTemp("", "runnertest-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	return s.M.Run()
}

// Binary returns the path of the agentrun program, which the first call builds.
func Binary(t testing.TB) string {
	t.Helper()
	if binDir == "" {
		t.Fatal("call runnertest.Main from the package's TestMain")
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, "agentrun")
}

var build = sync.OnceValue(func() error {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("cannot find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// go test reuses a result until something that the test itself has read changes.
	for _, sources := range []string{"runner", "cmd/agentrun"} {
		if err := filepath.WalkDir(filepath.Join(root, sources), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	// go run keeps the linked program in the build cache, where go build would link it again for each package of tests.
	cmd := exec.Command("go", "run", "-exec", "cp", "./cmd/agentrun", binDir)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build agentrun: %w\n%s", err, output)
	}
	return nil
})
