package framework

import (
	"testing"

	"github.com/agentrun-dev/agentrun/test/forgetest"
)

var gitea forgetest.SharedGitea

// Main runs a package's tests, and then stops the Gitea. Call it from TestMain.
func Main(m *testing.M) {
	defer gitea.Close()
	m.Run()
}

// Gitea returns a real Gitea that pods can reach, which the tests share.
func (ns *Namespace) Gitea() *forgetest.Gitea {
	ns.t.Helper()
	g := gitea.Get(ns.t)
	g.Host = ns.HostIP
	return g
}
