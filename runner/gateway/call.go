package gateway

import (
	"bytes"
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
)

// refusal is the gateway's own answer to a call that it does not forward.
type refusal struct {
	status int
	reason string
}

// badRequest refuses with the one status that no CLI keeps retrying or takes for a bad key.
func badRequest(format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// write sends the refusal in a shape that the clients of all three protocols read.
func (r *refusal) write(w http.ResponseWriter) {
	kind := "invalid_request_error"
	if r.status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	message, _ := jsontext.AppendQuote(nil, "agentrun: "+r.reason) // Invalid UTF-8 is replaced.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%s}}`, kind, message)
}

var runIsOver = badRequest("the run is over")

func (g *Gateway) serveCall(w http.ResponseWriter, r *http.Request) {
	if refused := g.handle(w, r); refused != nil {
		refused.write(w)
	}
}

func (g *Gateway) handle(w http.ResponseWriter, r *http.Request) *refusal {
	path, refused := g.route(r)
	if refused != nil {
		return refused
	}
	body, release, refused := g.readBody(r)
	if refused != nil {
		return refused
	}
	defer release()
	call, err := inspect(body, g.api, g.config)
	if err != nil {
		return badRequest("%v", err)
	}
	if path == g.api.billedPath {
		call.MaxOutput = 0 // Compaction takes no limit.
	}

	if !g.enter() {
		return runIsOver
	}
	defer g.calls.Done()
	// The call outlives its caller, because a reply is billed whether or not anyone reads it.
	ctx, hangUp := context.WithCancel(g.alive)
	defer hangUp()
	reply := &relay{
		caller: w, api: g.api, secret: []byte(g.config.Upstream.Secret), asksStream: call.stream,
		tally: tally{model: call.Model}, settle: func(Reply) {}, progress: func() {}, hangUp: hangUp,
	}
	if path != g.api.freePath {
		if reply.settle, err = g.config.Meter.Admit(r.Context(), call.Request); err != nil {
			return badRequest("%v", err)
		}
		reply.progress = g.config.Meter.Progress
	}
	response, sent, err := g.forward(ctx, r, path, call.body)
	if err != nil {
		return reply.unanswered(err, sent)
	}
	defer response.Body.Close()
	return reply.pass(response)
}

// route returns the path of a call below the base URL. It is one of the dialect's, never the caller's own text.
func (g *Gateway) route(r *http.Request) (string, *refusal) {
	path, served := strings.CutPrefix(r.URL.Path, servedPrefix)
	switch {
	case r.Header.Get("Upgrade") != "" && r.Method == http.MethodGet:
		return "", &refusal{http.StatusUpgradeRequired, "the gateway speaks plain HTTP only"}
	case r.Method != http.MethodPost || !served || !g.api.serves(path):
		return "", &refusal{http.StatusNotFound, "the gateway forwards only inference calls: POST " + servedPrefix + g.api.path}
	case g.config.Upstream.Auth != AuthCaller && !g.holdsPlaceholder(r.Header):
		return "", &refusal{http.StatusUnauthorized, "the gateway takes only this run's placeholder key"}
	}
	return path, nil
}

func (g *Gateway) holdsPlaceholder(header http.Header) bool {
	return subtle.ConstantTimeCompare([]byte(header.Get("X-Api-Key")), []byte(g.placeholder)) == 1 ||
		subtle.ConstantTimeCompare([]byte(header.Get("Authorization")), []byte("Bearer "+g.placeholder)) == 1
}

// forward sends a call on. sent tells whether the provider may have the whole request.
func (g *Gateway) forward(ctx context.Context, r *http.Request, path string, body []byte) (_ *http.Response, sent bool, _ error) {
	target := g.base.JoinPath(path)
	if r.URL.Query().Get("beta") == "true" {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&beta=true", "&")
	}
	var wrote atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders: func() { wrote.Store(true) },
		WroteRequest: func(info httptrace.WroteRequestInfo) { wrote.Store(info.Err == nil) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	request.Header = requestHeader(r.Header)
	g.config.Upstream.authorize(request.Header, r.Header)
	// A transport, unlike a client, follows no redirect.
	response, err := g.transport.RoundTrip(request)
	return response, wrote.Load(), err
}
