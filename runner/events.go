package runner

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/agentrun-dev/agentrun/runner/credential"
	"github.com/agentrun-dev/agentrun/runner/lines"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// maxDetailBytes keeps a detail fit for a status message.
const maxDetailBytes = 4 << 10

// events is the one way out for all that a run says, so that nothing leaves unmasked and nothing follows the end.
type events struct {
	options Options
	masker  credential.Masker
	// report is nil outside a pod.
	report *terminationReport
	// log, if set, gets a copy of the events, and is closed after the last.
	log *os.File

	mu    sync.Mutex
	ended bool
}

func newEvents(pod *protocol.Pod, options Options) *events {
	e := &events{options: options}
	if pod != nil {
		e.report = &terminationReport{path: pod.TerminationLog, began: time.Now()}
	}
	return e
}

func (e *events) inPod() bool { return e.report != nil }

func (e *events) emit(event protocol.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended {
		return
	}
	if end, ok := event.(*protocol.End); ok {
		e.ended = true
		end.Detail = protocol.Nullable(protocol.Cut(e.masker.Mask(string(end.Detail)), maxDetailBytes))
		end.Result = protocol.Nullable(e.masker.Mask(string(end.Result)))
		end.ResultTruncated = strings.Contains(string(end.Result), lines.CutMark) ||
			e.inPod() && len(end.Result) > protocol.MaxResultBytes
	}
	rewriteText(reflect.ValueOf(event), e.clean)
	protocol.Stamp(event, time.Now())
	if e.inPod() {
		e.report.observe(event)
	}
	e.keep(event)
	e.options.Emit(event)
}

// keep copies an event to the log. A failure goes unreported, because the caller gets the same event.
func (e *events) keep(event protocol.Event) {
	if e.log == nil {
		return
	}
	if line, err := protocol.Marshal(event); err == nil {
		_, _ = e.log.Write(line)
	}
	if e.ended {
		_ = e.log.Close()
	}
}

// checkpointResumable puts in a pod's termination message that a later run can continue the conversation.
func (e *events) checkpointResumable(sessionID protocol.Nullable) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.inPod() {
		e.report.checkpoint.SessionID, e.report.checkpoint.Resumable = sessionID, true
		e.report.write(&e.report.checkpoint)
	}
}

// clean masks a text and, in a pod, cuts it to fit an event.
func (e *events) clean(text string) string {
	text = e.masker.Mask(text)
	if e.inPod() {
		return protocol.Cut(text, protocol.MaxResultBytes)
	}
	return text
}

// stderr passes on a line of standard error. In a pod both streams share one log, where it could pose as an event.
func (e *events) stderr(line string) {
	if e.inPod() {
		e.emit(&protocol.Stderr{Text: line})
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	fmt.Fprintln(e.options.Stderr, e.masker.Mask(line))
}

// warn tells of a failure that does not change the run's outcome.
func (e *events) warn(err error) { e.stderr("agentrun: " + err.Error()) }

// rewriteText applies rewrite to all the free text in a value. It goes by reflection so that a new field or event
// cannot be forgotten. Other named string types are enumerations, and stay as they are.
func rewriteText(value reflect.Value, rewrite func(string) string) {
	switch value.Kind() {
	case reflect.String:
		if value.Type() == reflect.TypeFor[string]() || value.Type() == reflect.TypeFor[protocol.Nullable]() {
			value.SetString(rewrite(value.String()))
		}
	case reflect.Pointer:
		if !value.IsNil() {
			rewriteText(value.Elem(), rewrite)
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				rewriteText(field, rewrite)
			}
		}
	case reflect.Slice:
		if value.Len() == 0 || value.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		// The elements still belong to whoever made the event.
		value.Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
		for i := range value.Len() {
			rewriteText(value.Index(i), rewrite)
		}
	default:
	}
}
