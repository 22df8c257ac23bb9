package claudecode

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/agentrun-dev/agentrun/runner/internal/agent"
)

// line holds the fields that are used from every kind of stream-json line.
type line struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`

	// assistant and user
	Parent        string `json:"parent_tool_use_id"`
	Message       message
	Synthetic     bool          `json:"isSynthetic"`
	ToolUseResult toolUseResult `json:"tool_use_result"`

	// system
	ToolUseID string `json:"tool_use_id"`
	Status    string
	Tasks     []struct{}
	// These describe a retry. ErrorStatus is 0 if the provider sent none.
	RetryDelayMS float64 `json:"retry_delay_ms"`
	ErrorStatus  int     `json:"error_status"`
	// Servers are the MCP servers, as an init line finds them.
	Servers []struct{ Name, Status string } `json:"mcp_servers"`

	// control_request
	RequestID string `json:"request_id"`

	// command_lifecycle
	CommandID string `json:"command_uuid"`
	State     string

	// result
	IsError          bool   `json:"is_error"`
	StopReason       string `json:"stop_reason"`
	Result           string
	Errors           []string
	TerminalReason   string          `json:"terminal_reason"`
	Denials          []struct{}      `json:"permission_denials"`
	StructuredOutput json.RawMessage `json:"structured_output"`
	// ModelUsage runs from the start of the conversation, earlier runs included.
	ModelUsage     map[string]modelUsage
	UsageSinceLast map[string]modelUsage `json:"model_usage_since_last_result"`
}

type message struct {
	ID, Model string
	Content   []block
	Usage     struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	}
}

type block struct {
	Type, Text string

	// tool_use
	ID, Name string
	Input    toolInput

	// tool_result
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	// Content is a text or a list of blocks. It can be long, so only that of a failed command is decoded.
	Content json.RawMessage
}

// toolUseResult is the CLI's own account of a tool call that it does not count as failed.
type toolUseResult struct {
	// Status is a subagent's.
	Status string

	// The rest is a command's. ReturnCodeInterpretation is set for an exit code of 1 that is no error, such as grep's.
	Stdout                                     json.RawMessage
	Interrupted                                bool
	BackgroundTaskID, ReturnCodeInterpretation string
}

type toolInput struct {
	Command, Pattern, URL, Query string
	FilePath                     string `json:"file_path"`

	Description, Model string
	SubagentType       string `json:"subagent_type"`
}

type modelUsage struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	CostUSD                                                                   json.RawMessage
	// CostBasis is "unknown" when the CLI has no price for the model, and has used that of its default one.
	CostBasis string
}

const shellTool = "Bash"

var failedCommand = regexp.MustCompile(`^Exit code (\d+)(?:\n|$)`)

// exitCode returns how the command ended that has this result, or nil if it has not or the CLI does not say.
func (b block) exitCode(account toolUseResult) *int {
	switch {
	case b.IsError:
		return agent.ExitCodeIn(agent.Decode[string](b.Content), failedCommand)
	case account.Stdout == nil, account.Interrupted, account.BackgroundTaskID != "":
		return nil
	case account.ReturnCodeInterpretation != "":
		return new(1)
	}
	return new(0)
}

func (b block) command() string {
	if b.Name != shellTool {
		return ""
	}
	return b.Input.Command
}

func (b block) summary(workDir string) string {
	switch b.Name {
	case shellTool:
		return b.Input.Command
	case "Read", "Edit", "Write":
		return agent.DisplayPath(workDir, b.Input.FilePath)
	case "Glob", "Grep":
		return b.Input.Pattern
	case "WebFetch", "WebSearch":
		return cmp.Or(b.Input.URL, b.Input.Query)
	}
	return ""
}
