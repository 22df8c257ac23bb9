package framework

import (
	"context"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

// Patience is how long any wait may take. It suits a heavily loaded machine.
const Patience = 4 * time.Minute

const pollInterval = 250 * time.Millisecond

// Namespace is a test's own part of the cluster. Its methods fail the test on an error.
type Namespace struct {
	*Cluster
	Name string
	// Model serves this namespace's runs, at Endpoint.
	Model    *fakemodel.Server
	Endpoint string

	t      testing.TB
	serial atomic.Int64
}

// New makes the test parallel and gives it a namespace. A test with subtests calls it in each of them,
// and t.Parallel itself, or else nothing would run beside them.
func New(t testing.TB) *Namespace {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	shareCluster(t)
	return newNamespace(t)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func newNamespace(t testing.TB) *Namespace {
	t.Helper()
	cluster, err := connect()
	must(t, err)
	title := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "e2e-" + protocol.Cut(title, 30) + "-"}}
	must(t, cluster.Client.Create(t.Context(), namespace))
	ns := &Namespace{Cluster: cluster, Name: namespace.Name, Model: fakemodel.New(), t: t}
	listener := ns.Listen()
	ns.Endpoint = "http://" + listener.Addr().String()
	ns.serve(listener, ns.Model)

	t.Cleanup(func() {
		if t.Failed() {
			t.Log(ns.describe())
			if os.Getenv("AGENTRUN_E2E_KEEP") != "" {
				return
			}
		}
		must(t, client.IgnoreNotFound(cluster.Client.Delete(context.Background(), namespace)))
	})
	ns.Await("the default service account", func() bool { return ns.Exists("default", &corev1.ServiceAccount{}) })
	return ns
}

// Remove deletes the namespace, and returns once it is gone with all that it held.
func (ns *Namespace) Remove() {
	ns.t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.Name}}
	must(ns.t, ns.Client.Delete(ns.t.Context(), namespace))
	ns.Await("the namespace to go", func() bool {
		return apierrors.IsNotFound(ns.Client.Get(ns.t.Context(), client.ObjectKeyFromObject(namespace), namespace))
	})
}

// Await waits for a condition, which what describes.
func (ns *Namespace) Await(what string, condition func() bool) {
	ns.t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			ns.t.Fatalf("waited %v for %s", Patience, what)
		}
	}
}

// Create creates an object in the namespace.
func (ns *Namespace) Create(object client.Object) {
	ns.t.Helper()
	object.SetNamespace(ns.Name)
	must(ns.t, ns.Client.Create(ns.t.Context(), object))
}

// Exists reads an object of the namespace, and reports whether there is one. It outlasts a restart of the API server.
func (ns *Namespace) Exists(name string, into client.Object) bool {
	ns.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(pollInterval) {
		err := ns.Client.Get(context.Background(), client.ObjectKey{Namespace: ns.Name, Name: name}, into)
		if client.IgnoreNotFound(err) == nil {
			return err == nil
		}
		if time.Now().After(deadline) {
			ns.t.Fatalf("reading %s: %v", name, err)
		}
	}
}

// Secret creates a Secret.
func (ns *Namespace) Secret(name string, data map[string]string) {
	ns.t.Helper()
	ns.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: data})
}

// ConfigMap creates a ConfigMap.
func (ns *Namespace) ConfigMap(name string, data map[string]string) {
	ns.t.Helper()
	ns.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data})
}

// Restrict enforces the restricted Pod Security Standard, and waits until admission applies it.
func (ns *Namespace) Restrict() {
	ns.t.Helper()
	ns.Enforce("restricted")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
