package v1alpha1

// SpeaksACP reports whether the runtime is acp or one of its presets.
func (r Runtime) SpeaksACP() bool {
	return r == RuntimeACP || r == RuntimeGemini || r == RuntimeOpencode || r == RuntimeCopilot
}

// ModelProtocol is the protocol in which an agent calls its model.
//
// +kubebuilder:validation:Enum=Anthropic;OpenAIResponses;OpenAIChat;Gemini
type ModelProtocol string

// The model protocols.
const (
	ProtocolAnthropic       ModelProtocol = "Anthropic"
	ProtocolOpenAIResponses ModelProtocol = "OpenAIResponses"
	ProtocolOpenAIChat      ModelProtocol = "OpenAIChat"
	ProtocolGemini          ModelProtocol = "Gemini"
)

// VariableName is the name of an environment variable of the agent's.
//
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
// +kubebuilder:validation:XValidation:rule="!self.startsWith('AGENTRUN_')",message="must not start with AGENTRUN_, which marks the runner's own variables"
type VariableName string

// ACP describes an agent that speaks the Agent Client Protocol on its standard input and output.
type ACP struct {
	// command is the agent's program and its arguments. The program is an absolute path or a name in the PATH of the
	// pod's image. It runs in the sandbox, and no shell reads the arguments.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	// +required
	Command []string `json:"command"`

	// protocol is the API in which the agent calls its model: Anthropic, OpenAIResponses, OpenAIChat or Gemini. Without
	// credentials.endpoint, it also chooses the provider that gets the key.
	// +required
	Protocol ModelProtocol `json:"protocol"`

	// baseURLVariable is the variable from which the agent reads its model's base URL. It is set to the gateway's address.
	// Defaults to ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL.
	// +optional
	BaseURLVariable VariableName `json:"baseURLVariable,omitempty"`

	// keyVariable is the variable from which the agent reads its key. It is set to a placeholder that only the gateway
	// accepts. Defaults to ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.
	// +optional
	KeyVariable VariableName `json:"keyVariable,omitempty"`

	// stateVariable is a variable from which the agent reads where to keep its state. It is set to a private directory,
	// which is kept as the run's conversation. Without it, the agent's state is wherever it puts that in the run's HOME.
	// +optional
	StateVariable VariableName `json:"stateVariable,omitempty"`
}
