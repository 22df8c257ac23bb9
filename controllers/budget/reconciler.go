// Package budget holds the runs of a namespace to its AgentBudgets.
//
// A budget's status is its ledger. A run gets a pod only while the status has a reservation for it, and one write
// replaces that with the run's cost. The API server refuses a write that is based on an old status, so a stale cache, a
// restart or a second operator can neither grant the same money twice nor charge a run twice.
//
// The controller of runs asks through a [Gate]. The [Reconciler] takes a whole namespace at a time, so one write
// serves every run that has asked or ended since the last.
package budget

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/lookup"
	"github.com/agentrun-dev/agentrun/controllers/internal/phase"
	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// +kubebuilder:rbac:groups=agentrun.dev,resources=agentbudgets,verbs=list;watch
// +kubebuilder:rbac:groups=agentrun.dev,resources=agentbudgets/status,verbs=update

// After a pass a namespace rests for restFactor times as long as the pass took, so that a burst of runs is served in
// batches, and the ledger never takes much of the API server.
const (
	restFactor = 4
	maxRest    = 250 * time.Millisecond
)

// Reconciler keeps the accounts of each namespace's budgets.
type Reconciler struct {
	Client   client.Client
	Live     client.Reader
	Recorder events.EventRecorder
	Clock    clock.PassiveClock
	Gate     *Gate

	deleted deletedRuns
	places  waits.Waits[types.UID]
	// rested holds when each namespace's rest is over.
	rested *cache.Expiring
}

// Reconcile implements reconcile.Reconciler. The request names only a namespace.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	now := r.Clock.Now()
	if until, resting := r.rested.Get(request.Namespace); resting {
		return reconcile.Result{RequeueAfter: max(until.(time.Time).Sub(now), time.Millisecond)}, nil
	}
	due, err := r.balance(ctx, request.Namespace, now)
	rest := min(restFactor*r.Clock.Since(now), maxRest)
	r.rested.Set(request.Namespace, r.Clock.Now().Add(rest), rest)

	// A budget that has changed or gone brings the namespace back through its watch.
	if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return reconcile.Result{}, err
	} else if due.IsZero() {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: max(due.Sub(now), time.Millisecond)}, nil
}

// balance charges the runs that have ended, and serves those that wait. It returns when to do so again, or zero.
func (r *Reconciler) balance(ctx context.Context, namespace string, now time.Time) (time.Time, error) {
	asked := r.Gate.requests.in(namespace)
	budgets, err := listBudgets(ctx, r.Client, namespace)
	if err != nil {
		return time.Time{}, err
	} else if len(budgets) == 0 {
		r.forget(namespace, asked, nil)
		return time.Time{}, nil
	}
	charges, due, err := r.charges(ctx, budgets, now)
	if err != nil {
		return time.Time{}, err
	}
	waiting, err := lookup.Runs(ctx, r.Client, namespace, indexNotBegun, "true")
	if err != nil {
		return time.Time{}, err
	}
	r.forget(namespace, asked, waiting)
	templates, err := r.templateNames(ctx, namespace)
	if err != nil {
		return time.Time{}, err
	}

	accounts := make([]*account, len(budgets))
	for i, budget := range budgets {
		accounts[i] = openAccount(budget, now)
		accounts[i].settle(charges)
		_, end := periodAt(budget, now)
		due = phase.Earliest(due, end)
	}
	refusals := allot(accounts, lineUp(waiting, asked, accounts, func(run types.UID) bool {
		left := r.places.Left(run, now)
		if left > 0 {
			due = phase.Earliest(due, now.Add(left))
		}
		return left > 0
	}))
	var errs []error
	for i, account := range accounts {
		errs = append(errs, r.save(ctx, budgets[i], account.close(templates, now)))
	}
	if err := errors.Join(errs...); err != nil {
		return due, err
	}
	r.Gate.requests.answer(namespace, asked, refusals)
	return due, nil
}

func (r *Reconciler) templateNames(ctx context.Context, namespace string) (names []string, _ error) {
	var templates v1alpha1.AgentRunTemplateList
	if err := r.Client.List(ctx, &templates, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list the AgentRunTemplates: %w", err)
	}
	for i := range templates.Items {
		names = append(names, templates.Items[i].Name)
	}
	return names, nil
}

// forget drops the requests of the runs that no longer wait.
func (r *Reconciler) forget(namespace string, asked map[types.UID]*request, waiting []*v1alpha1.AgentRun) {
	stale := maps.Clone(asked)
	for _, run := range waiting {
		delete(stale, run.UID)
	}
	for uid, request := range stale {
		r.Gate.requests.drop(namespace, uid)
		r.Gate.requests.runs.wake(namespace, request.run)
	}
}

// charges returns the cost of each run that holds a reservation and has ended, and when more may be known, or zero.
func (r *Reconciler) charges(ctx context.Context, budgets []*v1alpha1.AgentBudget, now time.Time) (map[types.UID]protocol.USD, time.Time, error) {
	charges, due, run := map[types.UID]protocol.USD{}, time.Time{}, &v1alpha1.AgentRun{}
	for _, budget := range budgets {
		for _, reservation := range budget.Status.Reservations {
			err := r.Client.Get(ctx, client.ObjectKey{Namespace: budget.Namespace, Name: reservation.Run}, run, client.UnsafeDisableDeepCopy)
			if client.IgnoreNotFound(err) != nil {
				return nil, due, fmt.Errorf("read AgentRun %s: %w", reservation.Run, err)
			} else if err == nil && run.UID == reservation.UID {
				if run.Finished() {
					charges[run.UID] = phase.Charged(run)
				}
				continue
			}
			charge, later, err := r.deleted.charge(ctx, budget.Namespace, reservation, now)
			if err != nil {
				return nil, due, err
			} else if later.IsZero() {
				charges[reservation.UID] = charge
			}
			due = phase.Earliest(due, later)
		}
	}
	return charges, due, nil
}

// save writes a status that has changed, and then warns of a condition that has become worse.
func (r *Reconciler) save(ctx context.Context, stored, budget *v1alpha1.AgentBudget) error {
	if equality.Semantic.DeepEqual(&stored.Status, &budget.Status) {
		return nil
	}
	if err := r.Client.Status().Update(ctx, budget); err != nil {
		return fmt.Errorf("write the status of AgentBudget %s: %w", budget.Name, err)
	}
	warnings := []string{v1alpha1.ReasonNearlyExhausted, v1alpha1.ReasonExhausted, v1alpha1.ReasonTemplateNotFound, v1alpha1.ReasonInvalidSelector}
	for _, after := range budget.Status.Conditions {
		rank := slices.Index(warnings, after.Reason)
		if before := meta.FindStatusCondition(stored.Status.Conditions, after.Type); rank >= 0 && (before == nil || slices.Index(warnings, before.Reason) < rank) {
			log.FromContext(ctx).Info("Budget needs attention", "budget", budget.Name, "reason", after.Reason, "why", after.Message)
			r.Recorder.Eventf(budget, nil, corev1.EventTypeWarning, after.Reason, "Reconcile", "%s", protocol.Cut(after.Message, phase.MaxNoteBytes))
		}
	}
	return nil
}
