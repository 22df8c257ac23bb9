package protocol

// Limits on a Context, in bytes.
const (
	// MaxBriefBytes bounds the brief, and each of a repository's instruction files.
	MaxBriefBytes = 256 << 10
	// MaxInstructionBytes bounds all of a run's instruction files together.
	MaxInstructionBytes = 512 << 10
	// MaxContextBytes bounds the files together, and each skill.
	MaxContextBytes = 32 << 20
)

// Context is what the agent is given besides its prompt. It needs no Workspace, and is written afresh for each run.
// In a pod its files are mounted under Pod.Private: the agent gets copies.
type Context struct {
	// InheritedBriefs come before Brief. They are the briefs of a template and of the runs that this one continues.
	InheritedBriefs []File `json:"inheritedBriefs,omitempty"`
	// Brief holds standing instructions for the agent, and BriefFile more after them.
	Brief     string `json:"brief,omitempty"`
	BriefFile File   `json:"briefFile,omitzero"`
	// RepoInstructions adds the instruction files of the work directory and of each checkout, such as AGENTS.md and
	// CLAUDE.md, with what they import, as text. Those of a pull request come from its base.
	RepoInstructions bool          `json:"repoInstructions,omitempty"`
	Files            []ContextFile `json:"files,omitempty"`
	Skills           []Skill       `json:"skills,omitempty"`
	MCPServers       []MCPServer   `json:"mcpServers,omitempty"`
	// MCPConfig adds the servers of a file of the form {"mcpServers": {NAME: {command, args, env | url, headers}}},
	// with or without the outer key. ${NAME} and ${NAME:-DEFAULT} in it stand for the agent's variables.
	MCPConfig File `json:"mcpConfig,omitzero"`
}

// ContextFile is put in the directory .agent_context of the work directory, for the length of the run. The agent is
// told of it, and git ignores it.
type ContextFile struct {
	// Path is relative to that directory.
	Path   string `json:"path"`
	Source File   `json:"source"`
}

// Skill is a directory with a SKILL.md, such as a mounted ConfigMap.
type Skill struct {
	// Name has letters, digits, '_' and '-'. Default: the directory's.
	Name string `json:"name,omitempty"`
	Dir  File   `json:"dir"`
}

// MCPServer is a program that the CLI starts in the sandbox, or else a URL that the network policy must allow.
// The agent can read the values of Env and Headers, except for those that [MCPServer.Route] carries.
type MCPServer struct {
	// Name has letters, digits, '_' and '-'.
	Name    string          `json:"name"`
	Command string          `json:"command,omitempty"`
	Args    []string        `json:"args,omitempty"`
	Env     []Var           `json:"env,omitempty"`
	URL     string          `json:"url,omitempty"`
	Headers []RequestHeader `json:"headers,omitempty"`
}
