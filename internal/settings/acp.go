package settings

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// ACPOf returns the agent that settings describe, or the zero value if their runtime is not acp. So a run that chooses another
// runtime leaves its template's agent behind.
func ACPOf(s *v1alpha1.RunSettings) protocol.ACP {
	if s.Runtime != v1alpha1.RuntimeACP {
		return protocol.ACP{}
	}
	acp := ptr.Deref(s.ACP, v1alpha1.ACP{})
	return protocol.ACP{
		Command: acp.Command, Protocol: protocol.ModelProtocol(acp.Protocol),
		BaseURLVariable: string(acp.BaseURLVariable), KeyVariable: string(acp.KeyVariable), StateVariable: string(acp.StateVariable),
	}
}

func checkACP(own, merged *v1alpha1.RunSettings) error {
	switch isACP := merged.Runtime == v1alpha1.RuntimeACP; {
	case !isACP && own.ACP != nil:
		return fmt.Errorf("spec.acp is only for the runtime acp, and this run's is %s: remove it, or set spec.runtime to acp", merged.Runtime)
	case !isACP:
		return nil
	case merged.ACP == nil:
		return errors.New("the runtime acp needs spec.acp, with the agent's command and protocol: set it in the run or its template")
	}
	if err := ACPOf(merged).Validate(); err != nil {
		return fmt.Errorf("spec.acp: %w", err)
	}
	return nil
}

// changesProtocol reports whether own's agent calls its model in another protocol than base's, and so another provider.
func changesProtocol(own, base *v1alpha1.RunSettings) bool {
	return own.ACP != nil && own.ACP.Protocol != ptr.Deref(base.ACP, v1alpha1.ACP{}).Protocol
}

// movesKey reports whether own's agent takes its key or its provider from elsewhere than base's. A key in a variable would
// then go to that provider, or stay in the agent's environment.
func movesKey(own, base *v1alpha1.RunSettings) bool {
	theirs := ptr.Deref(base.ACP, v1alpha1.ACP{})
	return changesProtocol(own, base) ||
		own.ACP != nil && (own.ACP.KeyVariable != theirs.KeyVariable || own.ACP.BaseURLVariable != theirs.BaseURLVariable)
}

// checkKeepsVariables keeps a run from hiding a variable from a locked template's verify. The runner takes the variables
// of the key and the base URL away from every step.
func checkKeepsVariables(merged, template *v1alpha1.RunSettings) error {
	chosen, fixed := ACPOf(merged), ptr.Deref(template.ACP, v1alpha1.ACP{})
	usual := protocol.ACP{Protocol: chosen.Protocol}.WithDefaults()
	allowed := []string{"", usual.KeyVariable, usual.BaseURLVariable, string(fixed.KeyVariable), string(fixed.BaseURLVariable)}
	for _, name := range []string{chosen.KeyVariable, chosen.BaseURLVariable} {
		if !slices.Contains(allowed, name) {
			return fmt.Errorf("spec.acp would take the variable %s away from the locked template's verify: "+
				"use the protocol's usual variables or the template's, and copy them in the agent's command", name)
		}
	}
	return nil
}

// checkFilesBesideSecrets keeps a run from bringing a plugin or a hook, in files of its choice, to where it could read a template's Secret.
// ACP agents load those from a checkout, whatever they are told.
func checkFilesBesideSecrets(own, merged *v1alpha1.RunSettings, template *v1alpha1.AgentRunTemplateSpec) error {
	path, guarded := guardedSecret(merged, template)
	switch {
	case !guarded || !merged.Runtime.SpeaksACP():
	case len(own.Repositories) > 0:
		return exposes(fmt.Sprintf("repositories, from which %s loads settings or code,", merged.Runtime), path)
	case own.LocalDirectory != nil:
		return exposes(fmt.Sprintf("localDirectory, from which %s loads settings or code,", merged.Runtime), path)
	}
	return nil
}
