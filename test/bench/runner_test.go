package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agentrun-dev/agentrun/test/runnertest"
	"github.com/agentrun-dev/agentrun/test/toolbox"
)

// answer is the least that a stand-in for claude-code must print for its run to finish.
const answer = `
echo '{"type":"assistant","message":{"id":"last","model":"claude-sonnet-4-5","content":[{"type":"text","text":"Done."}]}}'
echo '{"type":"result","subtype":"success","result":"Done."}'`

// standIn returns a job whose CLI runs a script and then answers. It is for sh, which starts sooner than bash.
func standIn(b *testing.B, script string) *runnertest.Job {
	b.Helper()
	job := runnertest.New(b, "claude-code")
	must(b, os.Chmod(job.WriteFile("bin/claude", "#!/bin/sh\n"+script+answer), 0o700))
	return job
}

func runnerCommand(job *runnertest.Job, flags ...string) *exec.Cmd {
	return job.Command(slices.Concat([]string{job.Runtime}, job.Flags, flags)...)
}

// peakMiB runs a program, and returns the peak RSS of the largest process among it and its descendants.
func peakMiB(b *testing.B, cmd *exec.Cmd) float64 {
	b.Helper()
	peak := runnertest.MeasureMemory(b, cmd)
	run(b, cmd)
	return peak()
}

// BenchmarkRunner measures a whole run around a CLI that only answers, with the sandbox, the proxy and the gateway.
func BenchmarkRunner(b *testing.B) {
	job := standIn(b, "")
	agentrun := func() *exec.Cmd { return runnerCommand(job, "--sandbox-backend", "bubblewrap") }
	srt := func() *exec.Cmd {
		cmd := exec.Command(toolbox.Path(b, "srt"), "true")
		cmd.Dir, cmd.Env = job.Dir, job.Env
		return cmd
	}
	run(b, agentrun())
	run(b, srt())

	timed := func(command func() *exec.Cmd) func() float64 {
		return func() float64 {
			cmd := command()
			return milliseconds(func() { run(b, cmd) })
		}
	}
	times := figure{what: "Runner: a whole run of a trivial CLI", peer: "`srt true`", unit: "ms", target: atMost(ratio, 0.08)}
	times.ours, times.theirs = byTurns(45, timed(agentrun), timed(srt))
	memory := figure{what: "Runner: peak RSS", peer: times.peer, unit: "MiB", target: atMost(ownValue, 25)}
	memory.ours, memory.theirs = byTurns(3, func() float64 { return peakMiB(b, agentrun()) }, func() float64 { return peakMiB(b, srt()) })
	report(b, times, memory)
}

// Scripts that print $MIB mebibytes.
const (
	// manyLines has a tool call for each 16 KiB, every one with IDs of its own.
	manyLines = `awk -v calls=$((MIB * 64)) 'BEGIN {
		for (i = 0; i < 256; i++) code = code "\\tif err != nil {\\n\\t\\treturn fmt.Errorf(\\\"reading: %w\\\", err)\\n"
		for (i = 0; i < calls; i++) {
			print "{\"type\":\"assistant\",\"message\":{\"id\":\"m" i "\",\"model\":\"claude-sonnet-4-5\",\"content\":" \
				"[{\"type\":\"tool_use\",\"id\":\"t" i "\",\"name\":\"Bash\",\"input\":{\"command\":\"cat main.go\"}}]}}"
			print "{\"type\":\"user\",\"message\":{\"content\":[{\"type\":\"tool_result\",\"tool_use_id\":\"t" i "\",\"content\":\"" code "\"}]}}"
		}
	}'`
	oneLine = `printf '{"type":"user","message":{"content":[{"type":"tool_result","content":"'
		head --bytes "${MIB}M" /dev/zero | tr '\0' x
		echo '"}]}}'`
)

// BenchmarkOutput compares a run whose CLI prints 1 GiB with one whose CLI prints 100 MiB.
func BenchmarkOutput(b *testing.B) {
	large, small := size(1024), size(100)
	for _, shape := range []struct{ name, script string }{{"in tool calls", manyLines}, {"in one line", oneLine}} {
		job := standIn(b, shape.script)
		type cost struct{ time, memory float64 }
		printing := func(mebibytes int) func() cost {
			return func() (c cost) {
				cmd := runnerCommand(job, "--env", fmt.Sprint("MIB=", mebibytes))
				c.time = milliseconds(func() { c.memory = peakMiB(b, cmd) }) / float64(mebibytes)
				return c
			}
		}
		ours, theirs := byTurns(3, printing(large), printing(small))
		row := func(what, unit string, value func(cost) float64) figure {
			return figure{
				what: fmt.Sprintf("Output: %d MiB %s, %s", large, shape.name, what), peer: fmt.Sprint(small, " MiB"), unit: unit,
				ours: collect(ours, value), theirs: collect(theirs, value), target: atMost(ratio, same),
			}
		}
		report(b, row("time", "ms/MiB", func(c cost) float64 { return c.time }), row("peak RSS", "MiB", func(c cost) float64 { return c.memory }))
	}
}

// held is what the agent of a run under way is given to reach the outside.
type held struct{ proxy, gateway, placeholder, authorities string }

// hold starts a run whose CLI waits until the benchmark ends. Under Landlock the agent's loopback interface is the
// machine's, so the benchmark can call the runner's servers in the agent's place.
func hold(b *testing.B, env []string, flags ...string) (h held) {
	b.Helper()
	job := standIn(b, `echo "${HTTPS_PROXY#http://} $ANTHROPIC_BASE_URL $ANTHROPIC_API_KEY ${SSL_CERT_FILE:-none}" >given; exec sleep infinity`)
	job.Env = append(job.Env, env...)
	b.Cleanup(serve(b, runnerCommand(job, append(flags, "--sandbox-backend", "landlock")...)))
	await(b, "the CLI to start", func() bool {
		given, _ := os.ReadFile(filepath.Join(job.Dir, "given"))
		_, err := fmt.Sscanln(string(given), &h.proxy, &h.gateway, &h.placeholder, &h.authorities)
		return err == nil
	})
	return h
}
