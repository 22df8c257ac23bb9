package agentrun

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/phase"
	"github.com/agentrun-dev/agentrun/controllers/resolve"
)

// gate returns why a run must stay Pending, or nil, or a rejection. A watch must wake the runs that it holds.
type gate func(context.Context, *v1alpha1.AgentRun, *v1alpha1.RunSettings) (*phase.Verdict, error)

// admit reports whether the run has an attempt on record, and records the first when nothing holds it back.
func (p *pass) admit(ctx context.Context) (bool, error) {
	if p.run.Status.Attempt > 0 {
		p.settings = resolve.Settings(p.run)
		return true, nil
	}

	hold, err := p.passGates(ctx)
	switch {
	case err != nil:
		return false, err
	case p.run.Cancelled():
		phase.Fail(p.run, phase.Cancelled, p.now)
	case hold != nil:
		phase.Hold(p.run, *hold, p.now)
	default:
		phase.Begin(p.run, p.now)
		err := p.save(ctx)
		p.justAdmitted = err == nil
		return p.justAdmitted, err
	}
	return false, nil
}

func (p *pass) passGates(ctx context.Context) (*phase.Verdict, error) {
	var err error
	if firstSight := p.run.Status.Phase == ""; firstSight {
		err = p.inherit(ctx)
	}
	p.settings = resolve.Settings(p.run)
	p.run.Status.Runtime = p.settings.Runtime
	if err != nil {
		return nil, err
	}
	for _, gate := range p.gates {
		if hold, err := gate(ctx, p.run, p.settings); hold != nil || err != nil {
			return hold, err
		}
	}
	return nil, nil
}

// inherit copies the template to the status, where the first write fixes it for good. It reads from the API server,
// so a run that is applied just after its template never gets an older one.
func (p *pass) inherit(ctx context.Context) error {
	ref := p.run.Spec.TemplateRef
	if ref == nil {
		return nil
	}
	var template v1alpha1.AgentRunTemplate
	err := p.Live.Get(ctx, client.ObjectKey{Namespace: p.run.Namespace, Name: ref.Name}, &template)
	if apierrors.IsNotFound(err) {
		return rejection{fmt.Errorf("spec.templateRef: namespace %s has no AgentRunTemplate %q: create it before the run", p.run.Namespace, ref.Name)}
	} else if err != nil {
		return err
	}

	p.run.Status.Inherited = &template.Spec
	p.run.Status.QueueTicket = ticket(p.run)
	if err := resolve.Check(p.run); err != nil {
		return rejection{err}
	}
	return nil
}
