package traces

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/internal/spend"
)

// OpenTelemetry's GenAI conventions, version 0.1.0. The SDK's semconv packages do not have them.
const (
	operationAgent = "invoke_agent"
	operationChat  = "chat"
	operationTool  = "execute_tool"

	keyOperation     = attribute.Key("gen_ai.operation.name")
	keyProvider      = attribute.Key("gen_ai.provider.name")
	keyAgent         = attribute.Key("gen_ai.agent.name")
	keyConversation  = attribute.Key("gen_ai.conversation.id")
	keyRequestModel  = attribute.Key("gen_ai.request.model")
	keyResponseModel = attribute.Key("gen_ai.response.model")
	keyTool          = attribute.Key("gen_ai.tool.name")
	keyToolCall      = attribute.Key("gen_ai.tool.call.id")
	keyInput         = attribute.Key("gen_ai.usage.input_tokens")
	keyOutput        = attribute.Key("gen_ai.usage.output_tokens")
	keyCacheRead     = attribute.Key("gen_ai.usage.cache_read.input_tokens")
	keyCacheWrite    = attribute.Key("gen_ai.usage.cache_write.input_tokens")
)

// OpenTelemetry's general conventions.
const (
	keyError     = attribute.Key("error.type")
	keyExitCode  = attribute.Key("process.exit.code")
	keyNamespace = attribute.Key("k8s.namespace.name")
)

// agentrun's own attributes.
const (
	keyRun       = attribute.Key("agentrun.run.name")
	keyUID       = attribute.Key("agentrun.run.uid")
	keyReason    = attribute.Key("agentrun.run.reason")
	keyRuntime   = attribute.Key("agentrun.runtime")
	keyTemplate  = attribute.Key("agentrun.template")
	keyRound     = attribute.Key("agentrun.round")
	keyCached    = attribute.Key("agentrun.step.cached")
	keyOmitted   = attribute.Key("agentrun.spans.omitted")
	keyCost      = attribute.Key("agentrun.usage.cost_usd")
	keyPartial   = attribute.Key("agentrun.usage.partial")
	keyRemainder = attribute.Key("agentrun.usage.remainder")
)

// allAttributes returns the span's own attributes, with those that follow from its other fields.
func (s *span) allAttributes(provider string) []attribute.KeyValue {
	all := s.attributes
	if s.operation != "" {
		all = append(all, keyOperation.String(s.operation))
	}
	if s.operation == operationChat {
		all = append(all, keyProvider.String(provider))
	}
	if s.failure != "" {
		all = append(all, keyError.String(s.failure))
	}
	if s.spend == nil {
		return all
	}
	// Unlike a status, the conventions count cached tokens as input. They split them out only for a model call.
	all = append(all, keyInput.Int64(s.spend.Context()), keyOutput.Int64(s.spend.Output))
	if s.operation == operationChat {
		all = append(all, keyCacheRead.Int64(s.spend.CacheRead), keyCacheWrite.Int64(s.spend.CacheWrite))
	}
	if s.spend.Cost != nil {
		all = append(all, keyCost.Float64(spend.Dollars(*s.spend.Cost)))
	}
	return all
}

// These are the conventions' names for the providers that have a protocol of their own.
const providerAnthropic, providerOpenAI, providerGemini = "anthropic", "openai", "gcp.gemini"

var (
	runtimeProviders = map[v1alpha1.Runtime]string{
		v1alpha1.RuntimeClaudeCode: providerAnthropic, v1alpha1.RuntimeCodex: providerOpenAI,
		v1alpha1.RuntimeGemini: providerGemini, v1alpha1.RuntimeDsh: "deepseek",
	}
	protocolProviders = map[v1alpha1.ModelProtocol]string{
		v1alpha1.ProtocolAnthropic: providerAnthropic, v1alpha1.ProtocolOpenAIResponses: providerOpenAI,
		v1alpha1.ProtocolOpenAIChat: providerOpenAI, v1alpha1.ProtocolGemini: providerGemini,
	}
)

// providerOf returns whose API a run's model is called by, as far as its settings tell.
func providerOf(run *v1alpha1.AgentRun) string {
	settings := run.Status.Settings
	if settings == nil {
		settings = &run.Spec.RunSettings
	}
	switch credentials := settings.Credentials; {
	case credentials == nil:
	case credentials.Bedrock != nil:
		return "aws.bedrock"
	case credentials.Vertex != nil:
		return "gcp.vertex_ai"
	case credentials.Azure != nil && run.Status.Runtime == v1alpha1.RuntimeCodex:
		return "azure.ai.openai"
	case credentials.Azure != nil:
		return "azure.ai.inference"
	}
	switch prefix, _, hasPrefix := strings.Cut(settings.Model, "/"); {
	case runtimeProviders[run.Status.Runtime] != "":
		return runtimeProviders[run.Status.Runtime]
	case run.Status.Runtime == v1alpha1.RuntimeACP && settings.ACP != nil:
		return protocolProviders[settings.ACP.Protocol]
	case !hasPrefix:
		return "unknown"
	case prefix == "google":
		return providerGemini
	default:
		return nameOf(prefix)
	}
}
