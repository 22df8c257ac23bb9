package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/controllers/internal/waits"
	"github.com/agentrun-dev/agentrun/internal/archive"
	"github.com/agentrun-dev/agentrun/internal/podlog"
	"github.com/agentrun-dev/agentrun/internal/settings"
	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// attempts stores the parts of attempts that have ended.
type attempts struct {
	store *archive.Writer
	logs  podlog.Opener
	pods  pods
	// unreadable bounds the tries to read a log.
	unreadable waits.Waits[client.ObjectKey]
}

var errLogUnread = errors.New("cannot read the log")

// storeUpTo stores a run's first attempts, and returns what they lack. The last try settles for what it can read of their logs.
func (a attempts) storeUpTo(ctx context.Context, run *v1alpha1.AgentRun, last int32, lastTry bool) (missing []v1alpha1.MissingPart, unread error) {
	id := archive.IDOf(run)
	for attempt := int32(1); attempt <= last; attempt++ {
		contents, err := a.store.Contents(ctx, id, attempt)
		if errors.Is(err, archive.ErrNotFound) {
			if contents, err = a.storeParts(ctx, run, attempt, lastTry); err == nil {
				err = a.store.PutContents(ctx, id, attempt, contents)
			}
		}
		if errors.Is(err, errLogUnread) {
			unread = err
			continue // The log of a later attempt may not last until this one can be read.
		}
		if err == nil {
			err = a.store.ClearStaging(ctx, id, attempt)
		}
		if err != nil {
			return nil, err
		}
		for _, part := range protocol.Parts {
			if gap := contents[part].Gap; gap != "" {
				missing = append(missing, v1alpha1.MissingPart{Attempt: attempt, Part: string(part), Message: protocol.Cut(gap, protocol.MaxGapBytes)})
			}
		}
	}
	return missing, unread
}

// storeParts returns an error only if another try may do better.
func (a attempts) storeParts(ctx context.Context, run *v1alpha1.AgentRun, attempt int32, lastTry bool) (protocol.Contents, error) {
	upload, reported := uploadOf(run, attempt)
	if !reported && neverStarted(run, attempt) {
		return protocol.Contents{}, nil
	}
	contents := allMissing(run, "the runner reported no upload: it was killed, or it began before there was an archive")
	if reported {
		var err error
		if contents, err = a.adopt(ctx, run, upload); err != nil {
			return nil, err
		}
	}
	if contents[protocol.PartEvents].SHA256 != "" {
		return contents, nil
	}

	log := readLog(ctx, a.logs, podKey(run, attempt))
	if log.setback != nil && (ctx.Err() != nil || !lastTry && a.unreadable.Left(podKey(run, attempt), time.Now()) > 0) {
		return nil, fmt.Errorf("%w of attempt %d: %w", errLogUnread, attempt, log.setback)
	}
	var info protocol.PartInfo
	if log.packed != nil {
		var err error
		if info, err = a.store.PutPart(ctx, archive.IDOf(run), attempt, protocol.PartEvents, log.packed); err != nil {
			return nil, err
		}
	}
	info.Gap = cmp.Or(contents[protocol.PartEvents].Gap, "the runner listed none") + "; " + log.remark
	contents[protocol.PartEvents] = info
	return contents, nil
}

// adopt copies from staging each part that is as the runner reported it.
func (a attempts) adopt(ctx context.Context, run *v1alpha1.AgentRun, upload v1alpha1.AttemptUpload) (protocol.Contents, error) {
	id := archive.IDOf(run)
	staged, err := a.store.StagedContents(ctx, id, upload.Attempt, upload.SHA256)
	if gap := a.gapFor(ctx, run, upload, err); gap != "" {
		return allMissing(run, gap), nil
	} else if err != nil {
		return nil, err
	}
	contents := protocol.Contents{}
	for _, part := range protocol.Parts {
		info, listed := staged[part]
		if info.SHA256 != "" {
			err := a.store.Adopt(ctx, id, upload.Attempt, part, info)
			if gap := a.gapFor(ctx, run, upload, err); gap != "" {
				info = protocol.PartInfo{Gap: gap}
			} else if err != nil {
				return nil, err
			}
		}
		if listed {
			contents[part] = info
		}
	}
	return contents, nil
}

// gapFor explains an error after which a staged object is not to be had. It returns "" for any other.
func (a attempts) gapFor(ctx context.Context, run *v1alpha1.AgentRun, upload v1alpha1.AttemptUpload, err error) string {
	switch {
	case errors.Is(err, archive.ErrMismatch):
		return "refused: the upload is not the one that the runner reported"
	case errors.Is(err, archive.ErrNotFound):
		return cmp.Or(upload.Error, a.pods.uploadError(ctx, run, upload), "the runner's upload is not in the store")
	}
	return ""
}

// allMissing returns the contents of an attempt of which nothing is known.
func allMissing(run *v1alpha1.AgentRun, why string) protocol.Contents {
	contents := protocol.Contents{}
	for _, part := range protocol.Parts {
		if part != protocol.PartPatches || len(settings.Of(run).Repositories) > 0 {
			contents[part] = protocol.PartInfo{Gap: why}
		}
	}
	return contents
}

func uploadOf(run *v1alpha1.AgentRun, attempt int32) (_ v1alpha1.AttemptUpload, reported bool) {
	if status := run.Status.Archive; status != nil {
		if at := slices.IndexFunc(status.Uploads, func(upload v1alpha1.AttemptUpload) bool { return upload.Attempt == attempt }); at >= 0 {
			return status.Uploads[at], true
		}
	}
	return v1alpha1.AttemptUpload{}, false
}

// neverStarted reports whether the status shows that an attempt's runner did not run.
func neverStarted(run *v1alpha1.AgentRun, attempt int32) bool {
	status := &run.Status
	imageVolumeFailed := attempt == 1 && status.EarlierAttempts != nil && status.EarlierAttempts.ImageVolumeFailed
	return status.StartTime == nil && status.Sandbox == nil || imageVolumeFailed || attempt == status.Attempt && status.PodUID == ""
}
