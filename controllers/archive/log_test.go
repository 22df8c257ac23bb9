package archive

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// stalled ends, without an error, when its context does.
type stalled struct{ ctx context.Context }

func (s stalled) Read([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, io.EOF
}

func TestALogIsLabelledByHowItsReadEnded(t *testing.T) {
	const event = `{"schema":1,"type":"text","time":"2027-01-01T00:00:00Z","text":"Hello."}` + "\n"
	down := errors.New("the kubelet is down")
	for name, test := range map[string]struct {
		refusal error
		rest    func(context.Context) io.Reader
		remark  string
		retry   bool
	}{
		"whole":   {rest: func(context.Context) io.Reader { return strings.NewReader("") }, remark: "what the node had"},
		"stalled": {rest: func(ctx context.Context) io.Reader { return stalled{ctx} }, remark: "the rest cannot be read", retry: true},
		"broken":  {rest: func(context.Context) io.Reader { return iotest.ErrReader(down) }, remark: "the rest cannot be read", retry: true},
		"down":    {refusal: down, remark: "log cannot be read: the kubelet is down", retry: true},
		"gone":    {refusal: apierrors.NewNotFound(corev1.Resource("pods"), "fix"), remark: "is gone"},
	} {
		synctest.Test(t, func(t *testing.T) {
			log := readLog(t.Context(), func(ctx context.Context, _ types.NamespacedName, _ time.Time) (io.ReadCloser, error) {
				if test.refusal != nil {
					return nil, test.refusal
				}
				return io.NopCloser(io.MultiReader(strings.NewReader(event), test.rest(ctx))), nil
			}, types.NamespacedName{})
			if !strings.Contains(log.remark, test.remark) || (log.setback != nil) != test.retry || (log.packed == nil) != (test.refusal != nil) {
				t.Errorf("%s: got %d bytes, %q and %v", name, len(log.packed), log.remark, log.setback)
			}
		})
	}
}
