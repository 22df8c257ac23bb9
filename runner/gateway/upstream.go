package gateway

// API is a wire protocol for inference.
type API string

// The protocols that the gateway can read.
const (
	AnthropicMessages API = "anthropic-messages"
	OpenAIResponses   API = "openai-responses"
	ChatCompletions   API = "chat-completions"
)

// Auth says how a credential travels.
type Auth int

// The ways to authenticate.
const (
	// AuthAPIKey sends the secret in x-api-key.
	AuthAPIKey Auth = iota + 1
	// AuthBearer sends the secret as a bearer token.
	AuthBearer
	// AuthCaller passes on what the CLI sent, because it holds a login that it refreshes itself.
	AuthCaller
)

// Upstream is the one endpoint that a gateway forwards to.
type Upstream struct {
	API API
	// Endpoint is the provider's base URL. One with no path gets /v1; so does any other for AnthropicMessages,
	// unless it ends in /v1. The gateway serves the API's calls under /v1 and appends them to this.
	Endpoint string
	Auth     Auth
	// Secret is the real credential. It is empty for AuthCaller.
	Secret string
}
