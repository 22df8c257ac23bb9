// Package toolbox finds the pinned programs that hack/tools installs, so that no test depends on
// whichever claude, helm or etcd the developer happens to have.
package toolbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const systemPATH = "/usr/sbin:/usr/bin:/sbin:/bin"

// NoPublicRoots is a variable that has git trust only the authority that a test names. Debian's git otherwise parses
// some 400 certificates for each connection, which is most of what a small fetch costs.
const NoPublicRoots = "GIT_SSL_CAPATH=/nonexistent"

// dir is fixed at start-up because tests change HOME.
var dir = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "agentrun", "bin")

// Dir returns the directory of the pinned programs.
func Dir() string { return dir }

// PATH returns a search path for a cleared environment: Dir, then the system's directories.
func PATH() string { return dir + ":" + systemPATH }

// Path returns the path of a pinned program, or fails the test with the cure.
// Programs from the system's packages, such as bwrap and git, are on PATH but not in Dir.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(dir, name))
	if err != nil {
		t.Fatalf("%s is not installed: run make tools (%v)", name, err)
	}
	return path
}
