package bench

import (
	"bytes"
	"slices"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
)

// controllerWrites returns the API server's count of writes to agentrun's kinds, to Jobs and to pods, failed ones
// included. It leaves out the benchmark's own, which create the first two, and the node's, to a pod's subresources.
func controllerWrites(b *testing.B, server kubernetes.Interface) (writes float64) {
	b.Helper()
	for _, series := range scrape(b, serverMetrics(server), "apiserver_request_total") {
		labels := map[string]string{}
		for _, label := range series.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		isWrite := slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"])
		toOwner := (labels["group"] == v1alpha1.GroupVersion.Group || labels["resource"] == "jobs") && labels["verb"] != "POST"
		toPod := labels["resource"] == "pods" && labels["subresource"] == ""
		if isWrite && (toOwner || toPod) {
			writes += series.GetCounter().GetValue()
		}
	}
	return writes
}

// scrape returns the series of one metric.
func scrape(b *testing.B, page rest.ResponseWrapper, name string) []*dto.Metric {
	b.Helper()
	text, err := page.DoRaw(b.Context())
	must(b, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	must(b, err)
	if families[name] == nil {
		b.Fatalf("there is no metric %s", name)
	}
	return families[name].GetMetric()
}

func serverMetrics(clientset kubernetes.Interface) rest.ResponseWrapper {
	return clientset.Discovery().RESTClient().Get().AbsPath("/metrics")
}
