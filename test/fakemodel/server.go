package fakemodel

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Server is the provider. It is safe for concurrent use.
type Server struct {
	mux *http.ServeMux

	mu   sync.Mutex
	runs map[string]*Run
}

// New returns a server that knows no key yet.
func New() *Server {
	s := &Server{mux: http.NewServeMux(), runs: map[string]*Run{}}
	s.mux.HandleFunc("/", s.serveModel)
	s.mux.HandleFunc("PUT "+controlPath+"{key}", s.putScript)
	s.mux.HandleFunc("GET "+controlPath+"{key}", s.withRun(getCalls))
	s.mux.HandleFunc("POST "+controlPath+"{key}/release/{name}", s.withRun(postRelease))
	return s
}

// Script accepts a key and gives it steps to play, in place of any earlier script and record.
func (s *Server) Script(key string, steps ...Step) *Run {
	run := newRun(steps)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[key] = run
	return run
}

func (s *Server) run(key string) *Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[key]
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// dialect writes replies in one protocol.
type dialect struct {
	path, idPrefix string
	writesCache    bool
	whole          func(*reply) object
	stream         func(*reply) []event
}

// event is a server-sent event. tokens is the usage that the client knows once it has this one.
type event struct {
	name, data string
	tokens     *protocol.Tokens
}

// typed returns an event that is named after its type field.
func typed(name string, fields object) event {
	fields["type"] = name
	return event{name: name, data: encode(fields)}
}

func (s *Server) serveModel(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		fail(w, Failure{Status: http.StatusUpgradeRequired})
		return
	}
	for _, api := range []dialect{anthropic, responses, chat} {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, api.path) {
			s.serveCall(w, r, api)
			return
		}
	}
	fail(w, Failure{Status: http.StatusNotFound})
}

func (s *Server) serveCall(w http.ResponseWriter, r *http.Request, api dialect) {
	run := s.run(cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
	if run == nil {
		fail(w, Failure{Status: http.StatusUnauthorized, Message: "invalid API key"})
		return
	}
	body, err := readBody(r)
	var req *request
	if err == nil {
		req, err = parseRequest(body)
	}
	if err != nil {
		fail(w, Failure{Status: http.StatusBadRequest, Message: "fakemodel: " + err.Error()})
		return
	}
	rep := run.begin(Call{Path: r.URL.Path, Header: r.Header, Body: body, Conversation: req.Conversation}, req, api)
	select {
	case <-time.After(time.Duration(rep.DelayMillis) * time.Millisecond):
	case <-r.Context().Done():
		return
	}
	switch {
	case rep.Fail != nil:
		fail(w, *rep.Fail)
	case req.stream:
		w.Header().Set("Content-Type", "text/event-stream")
		run.send(r.Context(), w, rep, frames(api.stream(rep)))
	default:
		w.Header().Set("Content-Type", "application/json")
		text := encode(api.whole(rep))
		run.send(r.Context(), w, rep, []event{{data: text[:1]}, {data: text[1:], tokens: &rep.tokens}})
	}
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "zstd" {
		return io.ReadAll(r.Body)
	}
	decoder, err := zstd.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return io.ReadAll(decoder)
}

// frames puts each event's data in the form that it has on the wire.
func frames(events []event) []event {
	for i, e := range events {
		events[i].data = "data: " + e.data + "\n\n"
		if e.name != "" {
			events[i].data = "event: " + e.name + "\n" + events[i].data
		}
	}
	return events
}

// send writes a reply piece by piece. It records each first, so the record is never behind the client.
func (r *Run) send(ctx context.Context, w http.ResponseWriter, rep *reply, pieces []event) {
	for i, piece := range pieces {
		r.change(func() {
			r.calls[rep.index].Complete = i == len(pieces)-1
			if piece.tokens != nil && !rep.OmitUsage {
				r.calls[rep.index].Tokens = *piece.tokens
			}
		})
		_, _ = io.WriteString(w, piece.data)
		_ = http.NewResponseController(w).Flush()
		if i > 0 {
			continue
		}
		if rep.Hold != "" {
			r.change(func() { r.calls[rep.index].Held = true })
			if r.await(ctx, func() bool { return r.released[rep.Hold] }) != nil {
				return
			}
		}
		if rep.Cut {
			panic(http.ErrAbortHandler)
		}
	}
}

var errorTypes = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusForbidden:       "permission_error",
	http.StatusNotFound:        "not_found_error",
	http.StatusTooManyRequests: "rate_limit_error",
	529:                        "overloaded_error",
}

// fail writes an error in a shape that the clients of all three protocols read.
func fail(w http.ResponseWriter, f Failure) {
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.Status)
	_, _ = io.WriteString(w, encode(object{"type": "error", "error": object{
		"type":    cmp.Or(errorTypes[f.Status], "api_error"),
		"message": cmp.Or(f.Message, fmt.Sprintf("scripted failure with status %d", f.Status)),
	}}))
}
