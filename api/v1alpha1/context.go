package v1alpha1

// Context is what the agent is given besides its prompt. None of it is ever committed to a repository.
type Context struct {
	// brief holds standing instructions for the agent, up to 64 KiB. It comes after the template's brief.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Brief string `json:"brief,omitempty"`

	// briefFrom reads more instructions from a ConfigMap or a Secret, up to 256 KiB. It comes after brief.
	// +optional
	BriefFrom *FileSource `json:"briefFrom,omitempty"`

	// inheritedBriefs come before brief. They are those of the template and of the runs that this one continues.
	// Only the status has this field.
	// +listType=atomic
	// +optional
	InheritedBriefs []Brief `json:"inheritedBriefs,omitempty"`

	// repoInstructions adds the AGENTS.md and CLAUDE.md files of the work directory and of each checkout, and the files
	// that they import, to the brief. For a pull request they come from its base. An ACP agent may load more by itself.
	// Defaults to true for a run that has repositories, and otherwise to false.
	// +optional
	RepoInstructions *bool `json:"repoInstructions,omitempty"`

	// files are placed under .agent_context in the work directory for the length of the run, and the agent is told about
	// them. The list is merged with the template's by path, and an empty list drops the template's files.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=path
	// +optional
	Files []ContextFile `json:"files,omitzero"`

	// skills are sets of instructions that the agent loads when it needs them. The list is merged with the template's by
	// name, and an empty list drops the template's skills.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Skills []Skill `json:"skills,omitzero"`

	// mcpServers are Model Context Protocol servers, which give the agent more tools. The list is merged with the
	// template's by name, and an empty list drops the template's servers.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	MCPServers []MCPServer `json:"mcpServers,omitzero"`
}

// Brief is the brief of a template or of an earlier run.
type Brief struct {
	// brief is its text.
	// +optional
	Brief string `json:"brief,omitempty"`

	// briefFrom is added after the text.
	// +optional
	BriefFrom *FileSource `json:"briefFrom,omitempty"`
}

// ContextFile is a file for the agent to read.
type ContextFile struct {
	// path is relative to .agent_context, such as docs/ticket.md.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="!self.matches('(^|/)[.]{0,2}(/|$)')",message="must be a relative path without . or .., such as docs/ticket.md"
	Path string `json:"path"`

	FileSource `json:",inline"`
}

// Skill is a SKILL.md and the files beside it.
type Skill struct {
	// name is the name of the skill's directory. It may contain letters, digits, _ and -.
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][-_A-Za-z0-9]*$')",message="must be letters, digits, hyphens and underscores, and start with a letter or a digit"
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// configMapRef names a ConfigMap with one key for each of the skill's files. One key must be SKILL.md, whose front
	// matter has a name and a description.
	ConfigMapRef LocalReference `json:"configMapRef"`
}

// MCPServer is an MCP server: either a program that is started in the sandbox, or a URL.
//
// +kubebuilder:validation:ExactlyOneOf=command;url
// +kubebuilder:validation:XValidation:rule="has(self.command) ? !has(self.headers) : !has(self.args) && !has(self.env)",message="args and env go with command, and headers with url"
type MCPServer struct {
	// name identifies the server, and is the prefix of its tools' names. It may contain letters, digits, _ and -.
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][-_A-Za-z0-9]*$')",message="must be letters, digits, hyphens and underscores, and start with a letter or a digit"
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// command is a program that speaks MCP on its standard input and output. It must be in the pod's image or on one of
	// its volumes.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Command string `json:"command,omitempty"`

	// args are the command's arguments.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=32768
	// +listType=atomic
	// +optional
	Args []string `json:"args,omitzero"`

	// env sets variables for the command. The agent can read them.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Env []NamedValue `json:"env,omitzero"`

	// url is the address of a server that speaks MCP's streamable HTTP transport. spec.network must allow its host,
	// unless one of its headers comes from a Secret.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^[:space:]]+$')",message="must be an http or https URL, such as https://mcp.example.com/mcp"
	// +optional
	URL string `json:"url,omitempty"`

	// headers are HTTP headers to send to the url. One from a Secret is added by the runner's proxy, so a sandboxed agent
	// cannot read it, unless the url is on localhost.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Headers []NamedValue `json:"headers,omitzero"`
}

// NamedValue is a variable or a header.
//
// +kubebuilder:validation:AtMostOneOf=value;valueFrom
type NamedValue struct {
	// name is the name of the variable or the header.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// value is the value, as plain text.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	Value string `json:"value,omitempty"`

	// valueFrom reads the value from a ConfigMap or a Secret. A value from a Secret is masked in the log and the status.
	// +optional
	ValueFrom *FileSource `json:"valueFrom,omitempty"`
}
