package budget

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
)

// indexNotBegun finds, under the key "true", the unfinished runs whose status has no attempt.
const indexNotBegun = "notBegun"

// Source wakes the runs that the gate has news for. The controller of runs must watch it.
func (g *Gate) Source() source.Source { return g.requests.runs.source() }

// SetupWithManager registers the reconciler and its watches.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr manager.Manager) error {
	r.rested = cache.NewExpiring()
	r.deleted = deletedRuns{cache: r.Client, live: r.Live, last: cache.NewExpiring(), missed: waits.New[types.UID](evidenceLag)}
	r.places = waits.New[types.UID](placeTimeout)
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.AgentRun{}, indexNotBegun, func(object client.Object) []string {
		if run := object.(*v1alpha1.AgentRun); run.Status.Attempt == 0 && !run.Finished() {
			return []string{"true"}
		}
		return nil
	}); err != nil {
		return fmt.Errorf("index runs: %w", err)
	}
	toNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{namespaceOf(object)}
	})
	return builder.ControllerManagedBy(mgr).
		Named("agentbudget").
		Watches(&v1alpha1.AgentBudget{}, toNamespace).
		Watches(&v1alpha1.AgentRunTemplate{}, toNamespace).
		Watches(&v1alpha1.AgentBudget{}, handler.Funcs{UpdateFunc: r.onBudgetUpdate, DeleteFunc: r.onBudgetDelete}).
		Watches(&v1alpha1.AgentRun{}, handler.Funcs{UpdateFunc: r.onRunUpdate, DeleteFunc: r.onRunDelete}).
		Watches(&corev1.Pod{}, handler.Funcs{UpdateFunc: onPodUpdate, DeleteFunc: r.onPodDelete}).
		WatchesRawSource(r.Gate.requests.budgets.source()).
		Complete(r)
}

func namespaceOf(object client.Object) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace()}}
}

func (r *Reconciler) onBudgetUpdate(_ context.Context, change event.UpdateEvent, _ workQueue) {
	r.wakeRuns(change.ObjectOld.(*v1alpha1.AgentBudget), change.ObjectNew.(*v1alpha1.AgentBudget))
}

func (r *Reconciler) onBudgetDelete(_ context.Context, deletion event.DeleteEvent, _ workQueue) {
	r.wakeRuns(deletion.Object.(*v1alpha1.AgentBudget), &v1alpha1.AgentBudget{})
}

// wakeRuns wakes the runs that have gained a reservation, to start, and those that have lost one, to release their
// pods. Another spec may change the claim of any run that waits.
func (r *Reconciler) wakeRuns(before, after *v1alpha1.AgentBudget) {
	requests := &r.Gate.requests
	had, has := sets.New(before.Status.Reservations...), sets.New(after.Status.Reservations...)
	for _, reservations := range [][]v1alpha1.Reservation{before.Status.Reservations, after.Status.Reservations} {
		for _, reservation := range reservations {
			if had.Has(reservation) != has.Has(reservation) {
				requests.runs.wake(before.Namespace, reservation.Run)
			}
		}
	}
	if before.UID != after.UID || before.Generation != after.Generation {
		for _, request := range requests.in(before.Namespace) {
			requests.runs.wake(before.Namespace, request.run)
		}
	}
}

func (r *Reconciler) onRunUpdate(ctx context.Context, change event.UpdateEvent, queue workQueue) {
	before, after := change.ObjectOld.(*v1alpha1.AgentRun), change.ObjectNew.(*v1alpha1.AgentRun)
	if !before.Finished() && (before.Status.Attempt == 0 || after.Finished()) && r.hasBudget(ctx, after) {
		queue.Add(namespaceOf(after))
	}
}

func (r *Reconciler) onRunDelete(ctx context.Context, deletion event.DeleteEvent, queue workQueue) {
	if !r.hasBudget(ctx, deletion.Object) {
		return
	}
	if !deletion.DeleteStateUnknown {
		r.deleted.remember(deletion.Object.(*v1alpha1.AgentRun))
	}
	queue.Add(namespaceOf(deletion.Object))
}

// onPodUpdate follows the pods of deleted runs, which are always being deleted too.
func onPodUpdate(_ context.Context, change event.UpdateEvent, queue workQueue) {
	if change.ObjectNew.GetDeletionTimestamp() != nil {
		queue.Add(namespaceOf(change.ObjectNew))
	}
}

func (r *Reconciler) onPodDelete(ctx context.Context, deletion event.DeleteEvent, queue workQueue) {
	if r.hasBudget(ctx, deletion.Object) {
		queue.Add(namespaceOf(deletion.Object))
	}
}

// hasBudget reports whether an object's namespace may have a budget.
func (r *Reconciler) hasBudget(ctx context.Context, object client.Object) bool {
	budgets, err := listBudgets(ctx, r.Client, object.GetNamespace())
	return len(budgets) > 0 || err != nil
}
