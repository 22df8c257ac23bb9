package ledger

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/internal/model/gateway"
)

// provider is what the replies so far say about the model's provider.
type provider struct {
	// replied is set once a model has answered, according to the gateway or the CLI.
	replied   bool
	lastError APIError
	// conversationRefused is set if the latest call failed because of what its conversation holds.
	conversationRefused bool
}

// observe takes in how a call ended. If no later call can succeed, it returns the cause and the cure.
func (p *provider) observe(reply gateway.Reply, config Config) (fatal string) {
	answered, answeredBefore := reply.Answered(), p.replied
	p.replied = answered || answeredBefore
	p.lastError = APIError{status: reply.Status, message: reply.Error, unfinished: answered && reply.Partial}
	p.conversationRefused = refusesConversation(reply, answeredBefore)
	// A 403 after an answer is about one model or feature, and the agent may do without it.
	keyRejected := reply.KeyRefused || reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden && !answeredBefore
	switch {
	case keyRejected && !config.RefreshesLogin && reply.Retry == nil:
		return fmt.Sprintf("%s. %s", strings.TrimSuffix(p.lastError.String(), "."), cmp.Or(config.KeyCure, "Check the key, and that it belongs to this endpoint"))
	case reply.Fatal != "":
		return fmt.Sprintf("%s. %s", strings.TrimSuffix(p.lastError.String(), "."), reply.Fatal)
	default:
		return ""
	}
}

// These match the messages of errors.
var (
	aboutConversation = regexp.MustCompile(`(?i)\b(messages?|input|contents)(\.|\[)\d|too (long|large|many)|context[ _](length|window)|input token count|` +
		`\b(image|pdf|tool_use|tool_result|call_id|encrypted[ _]content|signature|surrogate)\b|\btool (call|output)`)
	aboutAccount = regexp.MustCompile(`(?i)\b(account|organization|billing|api key)\b`)
)

// refusesConversation reports whether a provider refused a call because of what its conversation holds.
//
// A 400 is also how a provider refuses a setting, and then the conversation is sound. But a run's settings do not
// change, so once the model has answered in this run, the conversation is all that is left to blame.
func refusesConversation(reply gateway.Reply, answeredBefore bool) bool {
	switch {
	case reply.Fatal != "":
		return false
	case reply.Status == http.StatusBadRequest:
		return aboutConversation.MatchString(reply.Error) || answeredBefore && !aboutAccount.MatchString(reply.Error)
	default:
		return reply.Status == http.StatusRequestEntityTooLarge
	}
}

// APIError is how a call failed. Its zero value is a call that did not.
type APIError struct {
	status  int
	message string
	// unfinished is set if the status was a success, and the reply then stopped early.
	unfinished bool
}

// Failed reports whether the call failed.
func (e APIError) Failed() bool { return e.message != "" || e.status >= http.StatusMultipleChoices }

// Explain adds the failure to a detail that does not already name it.
func (e APIError) Explain(detail string) string {
	if !e.Failed() || e.status != 0 && !e.unfinished && strings.Contains(detail, strconv.Itoa(e.status)) {
		return detail
	}
	return fmt.Sprintf("%s (%s)", detail, e)
}

func (e APIError) String() string {
	switch {
	case e.status == 0:
		return "the model's endpoint did not answer: " + e.message
	case e.message == "":
		return fmt.Sprintf("the model's endpoint answered HTTP %d", e.status)
	case e.unfinished:
		return "the model's endpoint began a reply but did not finish it: " + e.message
	default:
		return fmt.Sprintf("the model's endpoint answered HTTP %d: %s", e.status, e.message)
	}
}
