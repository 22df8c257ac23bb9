package workspace

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func created(at time.Duration) *v1alpha1.AgentRun {
	return &v1alpha1.AgentRun{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(epoch.Add(at))}}
}

func ended(at time.Duration) *v1alpha1.AgentRun {
	run := created(0)
	run.Status.StartTime, run.Status.CompletionTime = stamp(epoch), stamp(epoch.Add(at))
	return run
}

func TestSchedule(t *testing.T) {
	const never, day = time.Duration(-1), 24 * time.Hour
	count := func(s *schedule, runs ...*v1alpha1.AgentRun) { s.countRuns(runs) }
	collect := func(s *schedule, at time.Duration, result v1alpha1.Collection, next time.Time) {
		s.now = epoch.Add(at)
		s.begin()
		s.end(result, next)
	}
	for name, test := range map[string]struct {
		play func(*schedule)
		want time.Duration
	}{
		"no runs":  {func(s *schedule) { count(s) }, never},
		"new runs": {func(s *schedule) { count(s, created(0)); count(s, created(0), created(0), created(time.Minute)) }, never},
		"a deletion": {func(s *schedule) {
			count(s, created(0), created(time.Minute))
			count(s, created(time.Minute))
		}, 0},
		"a deletion and a creation while the operator was down": {func(s *schedule) {
			count(s, created(0))
			count(s, created(time.Minute))
		}, 0},
		"a deletion during a collection": {func(s *schedule) {
			count(s, created(0))
			s.begin()
			count(s)
			s.end(v1alpha1.Collection{}, epoch.Add(day))
		}, time.Minute},
		"the end of a retention": {func(s *schedule) { collect(s, 0, v1alpha1.Collection{}, epoch.Add(day)) }, day + time.Second},
		"a failure":              {func(s *schedule) { collect(s, 0, v1alpha1.Collection{Error: "full"}, epoch.Add(day)) }, retryAfter},
		"an ended run":           {func(s *schedule) { count(s, ended(2*time.Hour), ended(time.Hour)) }, day + time.Hour},
		"runs that go idle share a day's collection": {func(s *schedule) {
			collect(s, day+time.Hour, v1alpha1.Collection{}, time.Time{})
			count(s, ended(2*time.Hour), ended(time.Hour))
		}, 2*day + time.Hour},
		"all have been trimmed": {func(s *schedule) {
			collect(s, day+time.Hour, v1alpha1.Collection{}, time.Time{})
			count(s, ended(time.Hour))
		}, never},
	} {
		s := &schedule{AgentWorkspaceStatus: &v1alpha1.AgentWorkspaceStatus{}, retention: 10 * time.Minute, now: epoch}
		test.play(s)
		got := never
		if next := s.NextCollectionTime; next != nil {
			got = next.Sub(epoch)
		}
		if got != test.want {
			t.Errorf("%s: the next collection is after %v, want %v", name, got, test.want)
		}
	}
}
