// Package framework drives AgentRuns on a real cluster that has the chart installed.
//
//	func TestAnswer(t *testing.T) {
//		ns := framework.New(t)
//		run := ns.NewRun(fakemodel.Shell("ls"), fakemodel.Say("Done."))
//		run.Spec.Limits = &v1alpha1.Limits{MaxTurns: new(int64(5))}
//		run.Create()
//		run.Expect(v1alpha1.ReasonFinished)
//		run.ExpectUsage()
//	}
//
// Each test has a namespace and a scripted model of its own. Tests from [New] run in parallel, as many as go test's
// -parallel allows. A test that disturbs the operator or the node takes [Alone], which also waits for the tests of other
// processes on this machine. A test that fails prints its runs, pods, Events and logs, and the operator's lines on them.
//
// The model and other servers run in the test's process, so pods must be able to reach it. That holds on the local
// cluster, under hack/cluster exec, and on a cluster such as kind whose nodes are on this machine.
//
//	AGENTRUN_E2E_KUBECONFIG   the cluster; KUBECONFIG is never used, as it may name one that matters
//	AGENTRUN_E2E_ADDRESS      this machine's IP address as pods see it (default: the one that faces the first node)
//	AGENTRUN_E2E_KEEP         if set, a failed test's namespace is kept
package framework
