package gateway

import (
	"context"
	"time"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Meter decides which calls may go out, and learns what each one spent. Its methods are called concurrently.
type Meter interface {
	// Admit may block until the call can go out. An error refuses the call, and its text goes to the caller.
	// Otherwise the gateway calls settle exactly once, and before the caller can see the end of the reply.
	// Each try of a call is admitted by itself.
	Admit(ctx context.Context, request Request) (settle func(Reply), err error)
	// Progress tells that part of a reply arrived, so the run is not idle.
	Progress()
}

// Request is what is known of an inference call before it is sent.
type Request struct {
	Model string
	// MaxInput and MaxOutput are upper bounds on the tokens that the call can be billed for.
	// Zero means that no bound is known.
	MaxInput, MaxOutput int64
	// Bytes is the size of the request, and ImageBytes the part of it that images take.
	Bytes, ImageBytes int64
	// Images and Documents count the attachments, whose size says little about their tokens.
	Images, Documents int64
	// HourCache says that the request asks for the one-hour cache.
	HourCache bool
	// OffersTools tells the calls of an agent's work from its side calls, such as one for a title or a summary.
	OffersTools bool
}

// Reply is how one try of an inference call ended.
type Reply struct {
	// Status is the provider's HTTP status, or 0 if it sent none.
	Status int
	// Error is the provider's message or the transport's error, when the call failed.
	Error string
	// KeyRefused says that the provider refused the key with another status than 401 or 403, as Google does.
	KeyRefused bool
	// Truncated says that the model was stopped at its output limit.
	Truncated bool
	// ID is the provider's name for the reply, by which a CLI's lines refer to it.
	ID string
	// Model is the model that the provider says answered, or else the one asked for.
	Model string
	// Tokens is nil when the reply held no readable usage.
	Tokens *protocol.Tokens
	// ShortCacheWrite is the part of the cache writes that the provider says went to the five-minute cache.
	ShortCacheWrite int64
	// Partial means that the call may have been billed for more than Tokens: the provider had the request,
	// did not refuse it, and the final usage never arrived.
	Partial bool
	// Unfinished is set with Partial.
	Unfinished Unfinished

	// Retry is set when the call failed for a passing reason, and will be tried again.
	Retry *Retry
	// Fatal is set when the call failed and no later one can succeed. It is a sentence with the cause and the cure.
	Fatal string
}

// Answered reports whether the provider took the call. The reply may still have broken off.
func (r Reply) Answered() bool { return r.Status/100 == 2 }

// Unfinished is what was seen of a reply whose final usage never arrived.
type Unfinished struct {
	// OutputBytes is the size of the text, reasoning and tool input that arrived.
	OutputBytes int64
	// Writing is for how long the model may have written output that did not. It is zero when the provider itself
	// ended a stream that the caller was waiting for.
	Writing time.Duration
	// Abandoned says that the caller had gone.
	Abandoned bool
}

// Retry is the plan for a call that has failed.
type Retry struct {
	// Attempt counts the call's failed tries from 1.
	Attempt int
	Delay   time.Duration
	// ByCaller means that the caller has had part of the reply, and so has to make the call again itself.
	// It may choose another delay.
	ByCaller bool
}
