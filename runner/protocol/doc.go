// Package protocol is everything that passes between the runner and whoever starts it.
//
// A [Spec] goes in. [Event] lines come out, of which [End] is always the last. In a pod the runner also keeps
// a short form of End in the container's termination message (see [EncodeReport]), which outlives the log.
//
// This is the only runner package that the controllers import, and it imports nothing of ours.
package protocol
