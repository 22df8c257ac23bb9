// Package archive stores the record of each run, so that it outlasts the run.
//
//	launch      before a pod is made, its run gets a finalizer, and the pod gets URLs for a staging area of its own
//	renewer     replaces a live pod's URLs before they expire
//	attempts    when an attempt's runner has exited, copies what its runner reported from staging, or else saves its log
//	reconciler  when the run has ended, stores it, writes status.archive and removes the finalizer
//	outage      while the store fails, lets one try at a time through
//
// The store itself says what has been done, so a restart at any point only repeats work. Each of the two controllers has
// its own workers, so a slow store holds up neither a run nor a renewal. With no archive, all that is left is to remove
// the finalizers of an earlier one.
package archive

import (
	"cmp"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/lookup"
	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
	"github.com/agentrun-dev/agentrun/internal/archive"
	"github.com/agentrun-dev/agentrun/internal/podlog"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// +kubebuilder:rbac:groups=agentrun.dev,resources=agentruns,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=agentrun.dev,resources=agentruns/status,verbs=patch
// +kubebuilder:rbac:groups=agentrun.dev,resources=agentpatches,verbs=get
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get

const (
	defaultDeletionTimeout = 10 * time.Minute
	defaultURLLifetime     = 12 * time.Hour
	// uploadTimeout bounds the wait for a runner that has reported its end, and whose node has not reported its exit.
	uploadTimeout = 4 * protocol.DefaultUploadTimeout
	// The pauses between two tries of a store that fails.
	firstRetry, longestRetry = 250 * time.Millisecond, time.Minute
)

// Options configure the archive.
type Options struct {
	// Store is nil if there is no archive.
	Store *archive.Config
	// DeletionTimeout is how long the deletion of a run waits for its record. A pod's log that cannot be read is
	// tried for half as long. Default: 10 minutes.
	DeletionTimeout time.Duration
	// URLLifetime is how long a pod's URLs work. They are renewed after half of that. Default: 12 hours.
	URLLifetime time.Duration
}

// Setup registers the controllers, and returns what the controller of runs has to call. logs opens a pod's log.
func Setup(mgr manager.Manager, options Options, logs podlog.Opener) (*Launcher, error) {
	launcher := &Launcher{client: mgr.GetClient(), lifetime: cmp.Or(options.URLLifetime, defaultURLLifetime)}
	if options.Store != nil {
		var err error
		if launcher.store, err = archive.NewWriter(*options.Store); err != nil {
			return nil, err
		}
	}
	deletionTimeout := cmp.Or(options.DeletionTimeout, defaultDeletionTimeout)
	r := &reconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: mgr.GetEventRecorder("agentrun-operator"),
		store: launcher.store, outage: &outage{clock: clock.RealClock{}}, deletionTimeout: deletionTimeout,
		attempts: attempts{
			store: launcher.store, logs: logs, unreadable: waits.New[client.ObjectKey](deletionTimeout / 2),
			pods: pods{cached: mgr.GetClient(), live: mgr.GetAPIReader(), uploading: waits.New[client.ObjectKey](uploadTimeout)},
		},
	}
	err := builder.ControllerManagedBy(mgr).Named("archive").
		For(&v1alpha1.AgentRun{}, builder.WithPredicates(r.hasWork())).
		// A pod that the cache has trimmed names no run, but its version before that does.
		Watches(&corev1.Pod{}, lookup.Wake(lookup.Entry(client.Object.GetAnnotations, v1alpha1.AnnotationRun)), builder.WithPredicates(runnerEnded())).
		WithOptions(withRetries()).
		Complete(r)
	if launcher.store == nil {
		return launcher, err
	}
	return launcher, errors.Join(err, builder.ControllerManagedBy(mgr).Named("archive-urls").
		For(&corev1.Pod{}, builder.WithPredicates(predicate.AnnotationChangedPredicate{})).
		WithOptions(withRetries()).
		Complete(renewer{launcher}))
}

func withRetries() controller.Options {
	return controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, longestRetry)}
}

// hasWork passes over a run's progress, and over the message of a failed try, which would bring the next one at once.
func (r *reconciler) hasWork() predicate.Predicate {
	type stage struct {
		seen, hasFinalizer, finished, deleted bool
		attempt                               int32
	}
	stageOf := func(object client.Object) stage {
		run := object.(*v1alpha1.AgentRun)
		return stage{run.Status.Phase != "", hasFinalizer(run), run.Finished(), run.DeletionTimestamp != nil, run.Status.Attempt}
	}
	return predicate.And[client.Object](
		predicate.NewPredicateFuncs(func(object client.Object) bool { return r.isDue(object.(*v1alpha1.AgentRun)) }),
		predicate.Funcs{UpdateFunc: func(change event.UpdateEvent) bool {
			return stageOf(change.ObjectOld) != stageOf(change.ObjectNew) || change.ObjectOld.GetUID() != change.ObjectNew.GetUID()
		}},
	)
}
