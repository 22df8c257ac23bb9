package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Limits bound a run's time and spending. Time spent in a queue counts against none of them.
type Limits struct {
	// timeout is how long the agent may run, such as 90s, 30m or 2h. Unset means 1h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=duration
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?h)?([0-9]{1,6}(\.[0-9]+)?m)?([0-9]{1,8}(\.[0-9]+)?s)?([0-9]{1,8}ms)?$`
	// +kubebuilder:validation:XValidation:rule="self > duration('0s')",message="must be more than zero, such as 90s, 30m or 2h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// idleTimeout is how long the agent may go without any output. Unset means 30m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=duration
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?h)?([0-9]{1,6}(\.[0-9]+)?m)?([0-9]{1,8}(\.[0-9]+)?s)?([0-9]{1,8}ms)?$`
	// +kubebuilder:validation:XValidation:rule="self > duration('0s')",message="must be more than zero, such as 90s, 30m or 2h"
	// +optional
	IdleTimeout *metav1.Duration `json:"idleTimeout,omitempty"`

	// startTimeout is how long the pod may take to be scheduled and started. Unset means 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=duration
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?h)?([0-9]{1,6}(\.[0-9]+)?m)?([0-9]{1,8}(\.[0-9]+)?s)?([0-9]{1,8}ms)?$`
	// +kubebuilder:validation:XValidation:rule="self > duration('0s')",message="must be more than zero, such as 90s, 30m or 2h"
	// +optional
	StartTimeout *metav1.Duration `json:"startTimeout,omitempty"`

	// maxTurns bounds the main agent's model calls. Unset means no limit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	// +optional
	MaxTurns *int64 `json:"maxTurns,omitempty"`

	// maxTokens bounds usage.totalTokens, which counts cached tokens and subagents. It is passed by one model
	// call at most. Unset means no limit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000000000
	// +optional
	MaxTokens *int64 `json:"maxTokens,omitempty"`

	// maxCostUSD bounds usage.costUSD, in dollars and in quotes, such as "5" or "0.25". It is passed by one model
	// call at most, and needs a price for the model. Unset means no limit.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,6}([.][0-9]{1,12})?$') && self.matches('[1-9]')",message="must be an amount of dollars above zero and below a million, such as 5 or 0.25"
	// +optional
	MaxCostUSD string `json:"maxCostUSD,omitempty"`
}
