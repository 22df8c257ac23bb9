package doctor

import "github.com/agentrun-dev/agentrun/runner/runtime"

// checkLogin finds the credential that a run would use. It stores nothing and sends nothing.
func (d *Doctor) checkLogin(rt runtime.Runtime, session runtime.Environment) verdict {
	spec := d.Spec
	spec.Runtime = rt.Info().Name
	access, err := rt.Connect(&spec, d.secrets, session)
	if err == nil && access.Upstream != nil {
		err = access.Upstream.Validate()
	}
	if err != nil {
		return failed("%v", err)
	}

	detail := "from " + access.Source
	if access.Model != "" {
		detail += ", for " + access.Model
	}
	if access.KeyHidden() {
		return verdict{OK, detail + "; held by the gateway"}
	}
	return verdict{OK, detail + "; held by the CLI, so the agent can read it"}
}
