package gateway

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// compare times one operation directly and through the gateway, by turns, so that both meet the same load.
func compare(b *testing.B, direct, through func()) {
	b.Helper()
	var spent [2]time.Duration
	for b.Loop() {
		for i, operation := range []func(){direct, through} {
			start := time.Now()
			operation()
			spent[i] += time.Since(start)
		}
	}
	perOperation := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N) }
	b.ReportMetric(perOperation(spent[0]), "direct-ms")
	b.ReportMetric(perOperation(spent[1]), "gateway-ms")
	b.ReportMetric(perOperation(spent[1]-spent[0]), "added-ms")
}

func (r *rig) directRequest(body string) *http.Request {
	request, err := http.NewRequestWithContext(r.tb.Context(), http.MethodPost, r.direct, strings.NewReader(body))
	must(r.tb, err)
	return request
}

// BenchmarkChunk measures the time from the provider's writing an event to the caller's reading it.
func BenchmarkChunk(b *testing.B) {
	chunk := "event: content_block_delta\n" + events(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a few words"}}`)
	ticks := make(chan chan struct{}, 1)
	r := newRig(b, AnthropicMessages, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		for range <-ticks {
			_, _ = io.WriteString(w, chunk)
			_ = http.NewResponseController(w).Flush()
		}
	}))
	stream := func(request *http.Request) func() {
		tick := make(chan struct{})
		ticks <- tick
		response, err := http.DefaultTransport.RoundTrip(request)
		must(b, err)
		b.Cleanup(func() {
			close(tick)
			response.Body.Close()
		})
		reader := bufio.NewReader(response.Body)
		return func() {
			tick <- struct{}{}
			_, err := reader.Discard(len(chunk))
			must(b, err)
		}
	}
	compare(b, stream(r.directRequest(streamed)), stream(r.request(streamed)))
}

// BenchmarkRequest measures a whole call whose request is a conversation of 1 MiB, with 1 KiB of code a turn.
func BenchmarkRequest(b *testing.B) {
	turn := `{"role":"assistant","content":[{"type":"tool_use","id":"t1","name":"Read","input":{"file_path":"main.go"}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t1","content":"` +
		strings.Repeat(`\tif err != nil {\n\t\treturn fmt.Errorf(\"reading: %w\", err)\n`, 16) + `"}]},`
	body := string(with(`"max_tokens":100,"messages":[` + strings.Repeat(turn, 1<<20/len(turn)) + `{}]`))
	r := newRig(b, AnthropicMessages, canned(200, `{"usage":{"input_tokens":1,"output_tokens":1}}`))
	compare(b, func() { send(r.directRequest(body)).want(b, 200, "usage") }, func() {
		send(r.request(body)).want(b, 200, "usage")
		<-r.meter.replies
	})
}
