package framework

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// census remembers every pod that a controller has had, as a list would miss one that came and went.
type census struct {
	mu   sync.Mutex
	pods map[types.UID]sets.Set[types.UID]
}

func startCensus(clientset kubernetes.Interface) *census {
	c := &census{pods: map[types.UID]sets.Set[types.UID]{}}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(clientset.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    c.note,
			UpdateFunc: func(_, pod any) { c.note(pod) },
		},
	})
	go informer.RunWithContext(context.Background())
	cache.WaitForCacheSync(nil, informer.HasSynced)
	return c
}

func (c *census) note(object any) {
	pod := object.(*corev1.Pod)
	c.mu.Lock()
	defer c.mu.Unlock()
	if owner := metav1.GetControllerOf(pod); owner != nil {
		c.pods[owner.UID] = sets.New(pod.UID).Union(c.pods[owner.UID])
	}
}

func (c *census) count(owner types.UID) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pods[owner].Len()
}
