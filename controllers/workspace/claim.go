package workspace

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
)

// ensureClaim finds or makes the claim, and sets Ready.
func (p *pass) ensureClaim(ctx context.Context) error {
	key := client.ObjectKey{Namespace: p.workspace.Namespace, Name: p.workspace.ClaimName()}
	p.workspace.Status.ClaimName = key.Name

	claim := &corev1.PersistentVolumeClaim{}
	err := p.Client.Get(ctx, key, claim)
	if apierrors.IsNotFound(err) && p.workspace.Spec.Storage.VolumeClaimTemplate != nil {
		claim = newClaim(p.workspace)
		if err = p.Client.Create(ctx, claim); apierrors.IsAlreadyExists(err) {
			err = p.Live.Get(ctx, key, claim)
		} else if err != nil {
			p.setReady(metav1.ConditionFalse, v1alpha1.ReasonClaimMissing, "cannot be made: "+err.Error())
			if apierrors.IsInvalid(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
				return nil
			}
			return fmt.Errorf("making the claim: %w", err)
		}
	}

	switch {
	case apierrors.IsNotFound(err):
		p.setReady(metav1.ConditionFalse, v1alpha1.ReasonClaimMissing, "does not exist: create it")
		return nil
	case err != nil:
		return err
	case claim.DeletionTimestamp != nil:
		p.setReady(metav1.ConditionFalse, v1alpha1.ReasonClaimUnusable, "is being deleted")
		return nil
	case claim.Status.Phase == corev1.ClaimLost:
		p.setReady(metav1.ConditionFalse, v1alpha1.ReasonClaimUnusable, "has lost its volume")
		return nil
	case claim.Status.Phase == corev1.ClaimBound:
		p.setReady(metav1.ConditionTrue, v1alpha1.ReasonClaimBound, "is bound")
	default:
		p.setReady(metav1.ConditionTrue, v1alpha1.ReasonClaimPending, "has no volume yet: its storage class may be waiting for the first run")
	}
	p.claim = claim
	return nil
}

func newClaim(workspace *v1alpha1.AgentWorkspace) *corev1.PersistentVolumeClaim {
	template := workspace.Spec.Storage.VolumeClaimTemplate.DeepCopy()
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: workspace.Namespace, Name: workspace.ClaimName(),
			Labels: template.Metadata.Labels, Annotations: template.Metadata.Annotations,
		},
		Spec: template.Spec,
	}
	metav1.SetMetaDataLabel(&claim.ObjectMeta, v1alpha1.LabelWorkspace, workspace.Name)
	if len(claim.Spec.AccessModes) == 0 {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	return claim
}

// setReady completes the sentence that begins with the claim's name.
func (p *pass) setReady(ready metav1.ConditionStatus, reason, predicate string) {
	meta.SetStatusCondition(&p.workspace.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: ready, Reason: reason, Message: fmt.Sprintf("the claim %q %s", p.workspace.ClaimName(), predicate),
		ObservedGeneration: p.workspace.Generation, LastTransitionTime: *stamp(p.now),
	})
}
