// Package pipelinetest stands in for Tekton and Argo, with CRDs that take any content and objects shaped as theirs.
package pipelinetest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// The kinds that the operator watches.
var (
	CustomRunKind = schema.GroupVersionKind{Group: "tekton.dev", Version: "v1beta1", Kind: "CustomRun"}
	WorkflowKind  = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Workflow"}
)

// Install adds a kind's CRD unless the cluster has it, and returns once it is served.
func Install(t testing.TB, c client.Client, kind schema.GroupVersionKind) {
	t.Helper()
	// A Workflow has no status subresource.
	subresources := map[schema.GroupVersionKind]string{CustomRunKind: "status: {}"}[kind]
	crd := object(t, schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}, fmt.Sprintf(`
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - name: %[4]s
      served: true
      storage: true
      subresources: {%[5]s}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, strings.ToLower(kind.Kind)+"s", kind.Group, kind.Kind, kind.Version, subresources))
	must(t, client.IgnoreAlreadyExists(c.Create(t.Context(), crd)))

	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		return c.List(ctx, &list, client.Limit(1)) == nil, nil
	}))
}

func object(t testing.TB, kind schema.GroupVersionKind, content string) *unstructured.Unstructured {
	t.Helper()
	made := &unstructured.Unstructured{}
	must(t, yaml.UnmarshalStrict([]byte(content), &made.Object))
	made.SetGroupVersionKind(kind)
	return made
}

// Workflow returns a Workflow that Argo has just started. spec is the inside of a YAML mapping in braces.
func Workflow(t testing.TB, name, spec string) *unstructured.Unstructured {
	t.Helper()
	return object(t, WorkflowKind, fmt.Sprintf(`{metadata: {name: %q}, spec: {%s}, status: {phase: Running, startedAt: %q}}`,
		name, spec, time.Now().UTC().Format(time.RFC3339)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
