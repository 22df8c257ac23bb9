package framework

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
)

// Cluster is an administrator's connection, shared by all tests.
type Cluster struct {
	Kubeconfig string
	Config     *rest.Config
	Client     client.Client
	Clientset  kubernetes.Interface
	// HostIP is where pods reach this process.
	HostIP string

	census *census
}

var connect = sync.OnceValues(func() (*Cluster, error) {
	log.SetLogger(logr.Discard())
	c := &Cluster{Kubeconfig: os.Getenv("AGENTRUN_E2E_KUBECONFIG"), HostIP: os.Getenv("AGENTRUN_E2E_ADDRESS")}
	if c.Kubeconfig == "" {
		return nil, errors.New("AGENTRUN_E2E_KUBECONFIG is not set: run make test-e2e")
	}
	var err error
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return nil, err
	}
	c.Config.QPS = -1
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	if c.Client, err = client.New(c.Config, client.Options{Scheme: scheme}); err != nil {
		return nil, err
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return nil, err
	}
	if err := c.Client.List(context.Background(), &v1alpha1.AgentRunList{}, client.Limit(1)); err != nil {
		return nil, fmt.Errorf("cannot list AgentRuns: run make deploy (%w)", err)
	}
	if c.HostIP == "" {
		if c.HostIP, err = c.addressFacingNode(); err != nil {
			return nil, fmt.Errorf("cannot tell how pods reach this machine: set AGENTRUN_E2E_ADDRESS (%w)", err)
		}
	}
	c.census = startCensus(c.Clientset)
	return c, nil
})

func (c *Cluster) addressFacingNode() (string, error) {
	var nodes corev1.NodeList
	if err := c.Client.List(context.Background(), &nodes); err != nil {
		return "", err
	}
	for _, node := range nodes.Items {
		for _, address := range node.Status.Addresses {
			if address.Type != corev1.NodeInternalIP {
				continue
			}
			// Connecting a UDP socket chooses a route, and sends nothing.
			conn, err := net.Dial("udp", net.JoinHostPort(address.Address, "9"))
			if err != nil {
				return "", err
			}
			defer conn.Close()
			return conn.LocalAddr().(*net.UDPAddr).IP.String(), nil
		}
	}
	return "", errors.New("no node has an internal address")
}
