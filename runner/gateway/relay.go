package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// A key is blanked out of errors and headers from shortestKey bytes, and out of answers from shortestUniqueKey.
	// Local servers take keys such as "ollama", and blanking that word out of an answer would spoil the agent's work.
	shortestKey       = 6
	shortestUniqueKey = 20
	// callerPatience is how long a caller may leave a reply unread before the gateway reads on without it.
	callerPatience = time.Minute
	// lingerPatience is how long a provider may keep a stream open after its last event.
	lingerPatience = time.Second
)

// relay carries one reply to its caller, and settles the call exactly once.
type relay struct {
	caller     http.ResponseWriter
	api        dialect
	secret     []byte
	asksStream bool
	progress   func()
	hangUp     func()
	// settle is nil once it has been called.
	settle func(Reply)
	tally
}

// unanswered ends a call that got no reply.
func (r *relay) unanswered(err error, sent bool) *refusal {
	r.failure, r.refused = err.Error(), !sent
	if errors.Is(err, context.Canceled) {
		r.failure = cutOff
	}
	r.conclude()
	return &refusal{http.StatusBadGateway, "the model's endpoint did not answer: " + r.failure}
}

// pass hands a reply to the caller, unless it returns what to tell them instead.
func (r *relay) pass(response *http.Response) *refusal {
	r.status = response.StatusCode
	r.refused = r.status/100 != 2
	if r.status/100 == 3 || r.status < http.StatusOK {
		r.failure = "the endpoint sent a redirect, which is never followed: give the address that it leads to as the endpoint"
		r.conclude()
		return badRequest("%s", r.failure)
	}
	// Some endpoints give a stream no content type.
	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	if !r.refused && (strings.HasPrefix(contentType, "text/event-stream") || r.asksStream && !strings.Contains(contentType, "json")) {
		r.passStream(response)
		return nil
	}
	return r.passWhole(response)
}

func (r *relay) passWhole(response *http.Response) *refusal {
	body, err := readAll(response.Header, watchedReader{response.Body, r.progress, func() {}}, -1, maxEventBytes)
	if len(body) > maxEventBytes {
		err = errEventTooLarge
	}
	shortest := shortestUniqueKey
	switch {
	case err != nil:
		r.brokeOff(err)
		r.conclude()
		return &refusal{http.StatusBadGateway, r.failure}
	case r.refused:
		r.failure = errorText(r.redact(body, shortestKey))
	default:
		r.api.readWhole(&r.tally, body)
	}
	if r.refused || r.failure != "" {
		shortest = shortestKey
	}
	r.conclude()
	r.writeHeader(response)
	r.write(r.redact(body, shortest))
	r.flush()
	return nil
}

func (r *relay) passStream(response *http.Response) {
	r.writeHeader(response)
	err := r.passEvents(response)
	if !r.ended {
		r.brokeOff(err)
	}
	r.conclude()
	r.flush()
	if err != nil && !r.ended {
		panic(http.ErrAbortHandler) // The caller must see a broken stream, not a short one.
	}
}

func (r *relay) passEvents(response *http.Response) error {
	// Flushing before each read, rather than after each event, delays nothing and keeps a burst in one write.
	plain, err := decompress(response.Header, watchedReader{response.Body, r.progress, r.flush})
	if err != nil {
		return err
	}
	defer plain.Close()
	return scanEvents(plain, func(event []byte) {
		if !r.ended {
			if r.api.readEvent(&r.tally, eventData(event)); r.ended {
				r.conclude()
				time.AfterFunc(lingerPatience, r.hangUp)
			}
		}
		if r.failure != "" {
			event = r.redact(event, shortestKey)
		}
		r.write(r.redact(event, shortestUniqueKey))
	})
}

// cutOff is the failure of a call that the gateway itself ended, which is no fault of the connection's.
const cutOff = "the call was still open when the run ended"

// brokeOff notes that a reply stopped before its last event. Some endpoints just close after the final usage.
func (r *relay) brokeOff(err error) {
	switch {
	case errors.Is(err, context.Canceled):
		r.failure = cutOff
	case err != nil:
		r.failure = fmt.Sprintf("the reply broke off: %v", err)
	case !r.final:
		r.failure = "the reply ended early, or is no event stream"
	}
}

func (r *relay) conclude() {
	if r.settle == nil {
		return
	}
	r.failure = string(r.redact([]byte(r.failure), shortestKey))
	r.settle(r.reply())
	r.settle = nil
}

func (r *relay) redact(text []byte, shortest int) []byte {
	if len(r.secret) < shortest || !bytes.Contains(text, r.secret) {
		return text
	}
	return bytes.ReplaceAll(text, r.secret, []byte("[redacted]"))
}

// write and flush ignore errors: once the caller has gone they fail at once, and the reply is read on for its usage.
func (r *relay) write(data []byte) {
	_ = http.NewResponseController(r.caller).SetWriteDeadline(time.Now().Add(callerPatience))
	_, _ = r.caller.Write(data)
}

func (r *relay) flush() {
	controller := http.NewResponseController(r.caller)
	_ = controller.SetWriteDeadline(time.Now().Add(callerPatience))
	_ = controller.Flush()
	_ = controller.SetWriteDeadline(time.Time{})
}

// watchedReader calls beforeRead when it is about to wait, and afterData when something has come.
type watchedReader struct {
	io.Reader
	afterData, beforeRead func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.beforeRead()
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.afterData()
	}
	return n, err
}
