package framework

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Site is a server of the test's that pods reach by name.
type Site struct {
	Host, Port, URL string
	// CA is the PEM certificate to trust, if the site speaks TLS.
	CA string
}

// Address returns host:port, as allowHosts takes it.
func (s Site) Address() string { return net.JoinHostPort(s.Host, s.Port) }

// Listen returns a listener that pods can reach, until the test ends.
func (ns *Namespace) Listen() net.Listener {
	ns.t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(ns.HostIP, "0"))
	must(ns.t, err)
	ns.t.Cleanup(func() { listener.Close() })
	return listener
}

// Hostname gives this process a name in the cluster's DNS, and returns it in full.
func (ns *Namespace) Hostname(name string) string {
	ns.t.Helper()
	family := discoveryv1.AddressTypeIPv4
	if strings.Contains(ns.HostIP, ":") {
		family = discoveryv1.AddressTypeIPv6
	}
	ns.Create(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}})
	ns.Create(&discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: name}},
		AddressType: family,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{ns.HostIP}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
	})
	return name + "." + ns.Name + ".svc.cluster.local"
}

// Serve serves HTTP under a name in the namespace.
func (ns *Namespace) Serve(name string, handler http.Handler) Site {
	ns.t.Helper()
	listener := ns.Listen()
	ns.serve(listener, handler)
	return newSite("http", ns.Hostname(name), listener)
}

// ServeTLS serves HTTPS under a name in the namespace. The certificate also covers HostIP.
func (ns *Namespace) ServeTLS(name string, handler http.Handler) Site {
	ns.t.Helper()
	listener := ns.Listen()
	site := newSite("https", ns.Hostname(name), listener)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(ns.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{site.Host}, IPAddresses: []net.IP{net.ParseIP(ns.HostIP)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(ns.t, err)
	site.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	certificate := tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	ns.serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), handler)
	return site
}

func newSite(scheme, host string, listener net.Listener) Site {
	site := Site{Host: host, Port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	site.URL = scheme + "://" + site.Address()
	return site
}

func (ns *Namespace) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	ns.t.Cleanup(func() { server.Close() })
}
