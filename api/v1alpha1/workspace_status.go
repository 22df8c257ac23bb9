package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionReady is True while runs can use a workspace's claim.
const ConditionReady = "Ready"

// The reasons of ConditionReady. It is True for the first two.
const (
	// ReasonClaimBound means that the claim has a volume.
	ReasonClaimBound = "ClaimBound"
	// ReasonClaimPending means that it has none yet. Most storage classes wait for the first run.
	ReasonClaimPending = "ClaimPending"
	// ReasonClaimMissing means that the claim does not exist, and could not be made.
	ReasonClaimMissing = "ClaimMissing"
	// ReasonClaimUnusable means that the claim is being deleted, or has lost its volume.
	ReasonClaimUnusable = "ClaimUnusable"
)

// AgentWorkspaceStatus is the state of a workspace's claim, and of the removal of old runs' files.
type AgentWorkspaceStatus struct {
	// claimName is the PersistentVolumeClaim that holds the files.
	ClaimName string `json:"claimName,omitempty"`

	// runs is the number of AgentRuns on the claim, finished or not. Their files are kept.
	// +optional
	Runs int32 `json:"runs"`

	// latestRunTime is when the newest of them was created. Fewer runs up to that time mean that one was deleted.
	LatestRunTime *metav1.Time `json:"latestRunTime,omitempty"`

	// nextCollectionTime is when a pod next removes what no run needs. It is absent while there is nothing to do.
	NextCollectionTime *metav1.Time `json:"nextCollectionTime,omitempty"`

	// collectingSince is set while that pod exists.
	CollectingSince *metav1.Time `json:"collectingSince,omitempty"`

	// lastCollection is what the last such pod did.
	LastCollection *Collection `json:"lastCollection,omitempty"`

	// observedGeneration is the generation that this status describes, or -1 before the operator has seen it.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions holds Ready, which is True while runs can use the claim.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Collection is one removal of what no run needs. A run and those that continue it share one directory.
type Collection struct {
	// time is when it began.
	Time metav1.Time `json:"time"`

	// kept is the number of runs' directories that stayed.
	Kept int32 `json:"kept,omitempty"`

	// removed is the number of those that went.
	Removed int32 `json:"removed,omitempty"`

	// trimmed is the number of kept ones that lost their package caches and installed dependencies.
	Trimmed int32 `json:"trimmed,omitempty"`

	// cachesRemoved is the number of repository caches that went, as no run used them any more.
	CachesRemoved int32 `json:"cachesRemoved,omitempty"`

	// error says what failed. Whatever could not be judged was kept, and the collection is tried again.
	Error string `json:"error,omitempty"`
}
