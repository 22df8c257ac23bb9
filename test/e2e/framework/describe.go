package framework

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// describe tells what happened in the namespace, as far as that can be read.
func (ns *Namespace) describe() string {
	var report strings.Builder
	kubectl := func(args ...string) []string {
		output, _ := ns.TryKubectl("", args...)
		return strings.Split(strings.TrimSpace(output), "\n")
	}
	section := func(title string, lines []string) {
		const maxLines, maxWidth = 40, 1500
		fmt.Fprintf(&report, "\n--- %s\n", title)
		for _, line := range lines[max(0, len(lines)-maxLines):] {
			fmt.Fprintln(&report, protocol.Cut(line, maxWidth))
		}
	}
	section("runs in "+ns.Name, kubectl("get", "agentruns", "--output", `jsonpath={range .items[*]}{.metadata.name} {.status}{"\n"}{end}`))
	section("pods", kubectl("get", "pods"))
	section("Events", kubectl("events"))
	const maxPods = 12
	pods := kubectl("get", "pods", "--output", "name")
	for _, pod := range pods[:min(len(pods), maxPods)] {
		if strings.HasPrefix(pod, "pod/") {
			section("containers of "+pod, kubectl("get", pod, "--output", "jsonpath={.status.containerStatuses[*].state}"))
			section("log of "+pod, kubectl("logs", pod, "--all-containers"))
		}
	}
	operatorLog := kubectl("logs", "--namespace", OperatorNamespace, "--selector", operatorSelector, "--tail", "-1")
	section("the operator's log", slices.DeleteFunc(operatorLog, func(line string) bool { return !strings.Contains(line, ns.Name) }))
	return report.String()
}
