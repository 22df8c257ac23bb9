package gateway

import (
	"context"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// Meter decides which calls may go out, and learns what each one spent. Its methods are called concurrently.
type Meter interface {
	// Admit may block until the call can go out. An error refuses the call, and its text goes to the caller.
	// Otherwise the gateway calls settle exactly once, and before the caller can see the end of the reply.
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
}

// Reply is how an inference call ended.
type Reply struct {
	// Status is the provider's HTTP status, or 0 if it sent none.
	Status int
	// Error is the provider's message or the transport's error, when the call failed.
	Error string
	// ID is the provider's name for the reply, by which a CLI's lines refer to it.
	ID string
	// Model is the model that the provider says answered, or else the one asked for.
	Model string
	// Tokens is nil when the reply held no readable usage.
	Tokens *protocol.Tokens
	// Partial means that the call may have been billed for more than Tokens: the provider had the request,
	// did not refuse it, and the final usage never arrived.
	Partial bool
}
