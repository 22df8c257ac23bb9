package conformance

import (
	"strings"
	"testing"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
	"github.com/agentrun-dev/agentrun/test/runnertest"
)

const (
	dshSession   = "0b9d6a52-6f0c-4d1e-9a53-2f1c8e7d4b60"
	dshCompleted = `{"type":"status","phase":"turn_end","turn":1,"reason":{"kind":"completed"}}`
)

// dshStandIn keeps a conversation and calls the model where dsh would.
const dshStandIn = `
session=$DSH_HOME/sessions/--$(echo "${PWD#/}" | tr / -)--/session-` + dshSession + `
mkdir -p "$session"
cat >>"$session/session.jsonl"
cp "$session/session.jsonl" conversation
echo '{"type":"session","sessionId":"session-` + dshSession + `"}'
echo '{"type":"status","phase":"step_start","turn":1,"step":1}'
node -e '
const {DEEPSEEK_BASE_URL: url, DEEPSEEK_API_KEY: key} = process.env;
const body = JSON.stringify({model: "deepseek-flash", messages: [{role: "user", content: "hi"}]});
fetch(url + "/chat/completions", {method: "POST", headers: {authorization: "Bearer " + key}, body})
  .then(reply => reply.json())
  .then(reply => console.log(JSON.stringify({type: "text", text: reply.choices[0].message.content})));'
echo '` + dshCompleted + `'
`

func TestDshStandInAnswersAndResumes(t *testing.T) {
	t.Parallel()
	job := runnertest.New(t, "dsh", fakemodel.Say("Done."))
	job.StandIn(dshStandIn)
	job.Flags = []string{"--session-dir", job.Mkdir("sessions")}
	job.Env = append(job.Env, "DEEPSEEK_API_KEY="+job.Key, "DEEPSEEK_BASE_URL="+job.Endpoint)
	first := job.Run()
	expect(t, job, first, protocol.StatusFinished)
	expectEqual(t, "the result", first.End.Result, "Done.")
	expectEqual(t, "the session", first.End.SessionID, dshSession)

	job.Script(fakemodel.Say("Again."))
	second := job.Run("--resume", dshSession)
	expect(t, job, second, protocol.StatusFinished)
	expectEqual(t, "the conversation", job.ReadFile("work/conversation"), job.Prompt+job.Prompt)
	if !strings.HasSuffix(strings.Join(second.Start.Argv, " "), "--json --session-id session-"+dshSession+" -") {
		t.Errorf("the command is %q", second.Start.Argv)
	}
}

func TestDshStandInFailures(t *testing.T) {
	turnEnd := func(reason string) string {
		return `echo '{"type":"status","phase":"turn_end","reason":` + reason + `}'`
	}
	scripts := map[string]string{
		"flush on a closed handle":    `echo '` + dshCompleted + `'; echo '{"type":"error","message":"flush on a closed handle"}'`,
		"AUTH: bad key":               turnEnd(`{"kind":"error","error":{"code":"AUTH","message":"bad key"}}`) + "; exit 1",
		"TRANSPORT":                   turnEnd(`{"kind":"error","error":{"code":"TRANSPORT"}}`),
		"turn_end reason: max-tokens": turnEnd(`{"kind":"max-tokens"}`),
		"dsh: crashed":                `echo '` + dshCompleted + `'; echo 'dsh: crashed' >&2; exit 1`,
		"dsh produced no turn_end":    `echo '{"type":"text","text":"Half an ans"}'`,
	}
	t.Parallel()
	for detail, script := range scripts {
		t.Run(detail, func(t *testing.T) {
			t.Parallel()
			job := runnertest.New(t, "dsh")
			job.StandIn(script)
			job.Run().Expect(protocol.StatusFailed, detail)
		})
	}
}
