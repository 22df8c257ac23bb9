//go:build e2e

package dist

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/test/e2e/framework"
)

// The last commit is published to a module proxy made of files, which has this machine's module cache behind it.
func TestGoInstall(t *testing.T) {
	const module, version = "github.com/agentrun-dev/agentrun", "v0.0.1"
	root, proxy, bin := framework.Root(t), t.TempDir(), t.TempDir()
	versions := filepath.Join(proxy, module, "@v")
	must(t, os.MkdirAll(versions, 0o700))
	for name, content := range map[string]string{
		"list":            version + "\n",
		version + ".info": `{"Version":"` + version + `"}`,
		version + ".mod":  run(t, "git", "-C", root, "show", "HEAD:go.mod"),
	} {
		must(t, os.WriteFile(filepath.Join(versions, name), []byte(content), 0o600))
	}
	run(t, "git", "-C", root, "archive", "--prefix", module+"@"+version+"/", "--output", filepath.Join(versions, version+".zip"), "HEAD")

	cached := filepath.Join(strings.TrimSpace(run(t, "go", "env", "GOMODCACHE")), "cache", "download")
	for _, program := range programs {
		// -trimpath shares the release's build cache, wherever the modules lie.
		run(t, "env", "--chdir", bin, "GOBIN="+bin, "GOMODCACHE="+filepath.Join(bin, "modules"), "GOPROXY=file://"+proxy+",file://"+cached,
			"GOSUMDB=off", "go", "install", "-trimpath", "-modcacherw", module+"/cmd/"+program+"@"+version)
		expectVersion(t, filepath.Join(bin, program), version)
	}
}
