//go:build e2e

package soak

import (
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// fault is one way for things to go wrong.
type fault struct {
	name string
	// percent is its share of the runs.
	percent int
	// steps are what the model does between the agent's work and the answer.
	steps       []fakemodel.Step
	idleTimeout time.Duration
	// strike does the damage from outside. The model holds the answer back until it returns, or releases it.
	strike         func(context.Context, *soak, *trial, *corev1.Pod) error
	mayBeBlind     bool
	needsWorkspace bool
	// endsAs are the reasons for which the attempt may end. With none, it has to finish as if nothing had happened.
	endsAs []v1alpha1.Reason
}

var (
	noFault   = fault{name: "none"}
	disrupted = []v1alpha1.Reason{v1alpha1.ReasonDisrupted}
	// outOfSpace is how a run ends that cannot write its checkout, its CLI's state or its commit.
	outOfSpace = []v1alpha1.Reason{v1alpha1.ReasonRejected, v1alpha1.ReasonAgentFailed, v1alpha1.ReasonPushFailed}
)

var faults = []*fault{
	{name: "model 429", percent: 4, steps: []fakemodel.Step{fakemodel.Fail(http.StatusTooManyRequests)}},
	{name: "model 500", percent: 4, steps: []fakemodel.Step{fakemodel.Fail(http.StatusInternalServerError)}},
	{name: "model cuts a stream", percent: 4, steps: []fakemodel.Step{fakemodel.Cut()}},
	{
		name: "model stalls", percent: 2, steps: []fakemodel.Step{fakemodel.Stall()},
		idleTimeout: 20 * time.Second, endsAs: []v1alpha1.Reason{v1alpha1.ReasonTimedOut},
	},
	{name: "kill the agent", percent: 6, strike: killAgent, mayBeBlind: true, endsAs: []v1alpha1.Reason{v1alpha1.ReasonAgentFailed}},
	{name: "kill the runner", percent: 7, strike: killRunner, mayBeBlind: true, endsAs: disrupted},
	{name: "evict", percent: 7, strike: evict, mayBeBlind: true, endsAs: disrupted},
	{name: "force-delete", percent: 7, strike: forceDelete, mayBeBlind: true, endsAs: disrupted},
	{name: "rotate the log", percent: 2, strike: rotateLog},
	{name: "fill the volume", percent: 1, strike: fillVolume, needsWorkspace: true, endsAs: outOfSpace},
	{name: "kill the operator", percent: 1, strike: killOperator},
	{name: "restart apiserver", percent: 1, strike: restart("apiserver")},
	{name: "restart kubelet", percent: 1, strike: restart("kubelet")},
}

func killAgent(ctx context.Context, s *soak, tr *trial, pod *corev1.Pod) error {
	return s.killIn(ctx, tr, pod, process.isAgent)
}

func killRunner(ctx context.Context, s *soak, tr *trial, pod *corev1.Pod) error {
	return s.killIn(ctx, tr, pod, process.isEntrypoint)
}

// killIn kills a process of a run's pod as soon as there is one, unless the run ends first.
func (s *soak) killIn(ctx context.Context, tr *trial, pod *corev1.Pod, chosen func(process) bool) error {
	return await(ctx, "a process to kill", func() bool { return s.node.kill(pod, chosen) || s.witness.run(tr.Name).Finished() })
}

func evict(ctx context.Context, s *soak, _ *trial, pod *corev1.Pod) error {
	return until(ctx, func() error {
		return client.IgnoreNotFound(s.Client.SubResource("eviction").Create(ctx, pod.DeepCopy(), &policyv1.Eviction{}))
	})
}

func forceDelete(ctx context.Context, s *soak, _ *trial, pod *corev1.Pod) error {
	return until(ctx, func() error { return client.IgnoreNotFound(s.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))) })
}

// rotateLog pads the pod's log to the kubelet's limit, and waits for the kubelet to rotate it.
func rotateLog(ctx context.Context, s *soak, _ *trial, pod *corev1.Pod) error {
	if err := s.node.padLog(pod); err != nil {
		return err
	}
	return await(ctx, "the log to be rotated", func() bool { return len(s.node.logFiles(pod)) > 1 })
}

// fillVolume leaves the workspace no room until the run has ended.
func fillVolume(ctx context.Context, s *soak, tr *trial, _ *corev1.Pod) error {
	s.outage.Lock()
	defer s.outage.Unlock()
	return s.volume.whileFull(func() error {
		tr.Model.Release(answerHold)
		return await(ctx, "its end on a full volume", func() bool { return s.witness.run(tr.Name).Finished() })
	})
}

// killOperator also deletes the operator's pod, which would otherwise come back later each time.
func killOperator(ctx context.Context, s *soak, tr *trial, _ *corev1.Pod) error {
	s.outage.Lock()
	defer s.outage.Unlock()
	var operator *corev1.Pod
	if err := await(ctx, "an operator to kill", func() bool {
		operator = s.witness.operatorPod()
		return operator != nil && s.node.kill(operator, process.isEntrypoint)
	}); err != nil {
		return err
	}
	tr.Model.Release(answerHold)
	return forceDelete(ctx, s, tr, operator)
}

// restart kills a daemon of the node, and lets the run go on while it is down.
func restart(daemon string) func(context.Context, *soak, *trial, *corev1.Pod) error {
	return func(ctx context.Context, s *soak, tr *trial, _ *corev1.Pod) error {
		s.outage.Lock()
		defer s.outage.Unlock()
		if daemon == "kubelet" {
			defer s.kubeletDown.addSince(time.Now())
		}
		err := s.node.control(ctx, "stop", daemon)
		tr.Model.Release(answerHold)
		return errors.Join(err, s.node.control(context.WithoutCancel(ctx), "start", daemon))
	}
}
