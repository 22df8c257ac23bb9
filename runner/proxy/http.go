package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

const idleTimeout = 90 * time.Second

// The runner's standard error belongs to the run, and a client's mistakes are answered to the client.
var silence = log.New(io.Discard, "", 0)

func (p *Proxy) serveHTTP(w http.ResponseWriter, request *http.Request) {
	switch {
	case request.Method == http.MethodConnect:
		p.serveConnect(w, request)
	case request.URL.Scheme != "http":
		http.Error(w, "agentrun: this is a proxy: ask for an http:// URL, or use CONNECT", http.StatusBadRequest)
	case request.Method == http.MethodTrace:
		// The echo could hold the upstream proxy's password.
		http.Error(w, "agentrun: TRACE is not forwarded", http.StatusMethodNotAllowed)
	default:
		p.servePlain(w, request)
	}
}

func (p *Proxy) serveConnect(w http.ResponseWriter, request *http.Request) {
	port, err := parsePort(request.URL.Port())
	if err != nil {
		http.Error(w, "agentrun: CONNECT needs HOST:PORT: "+err.Error(), http.StatusBadRequest)
		return
	}
	server, t, err := p.open(request.URL.Hostname(), port)
	if err != nil {
		// The client may have sent the start of its tunnel already, and that is no request.
		w.Header().Set("Connection", "close")
		writeFailure(w, request, err)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		server.Close()
		return
	}
	client := conn.(*peer)
	defer client.Close()
	client.unreadBuffered(buffered.Reader)
	// A client that has gone shows as an error in the tunnel.
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	p.tunnel(client, server, t)
}

// routeKey carries a plain request's route to the transport.
type routeKey struct{}

func routeOf(ctx context.Context) route { return ctx.Value(routeKey{}).(route) }

// servePlain decides on each request, since one connection may carry requests for many hosts.
func (p *Proxy) servePlain(w http.ResponseWriter, request *http.Request) {
	port, err := parsePort(cmp.Or(request.URL.Port(), "80"))
	if err != nil {
		http.Error(w, "agentrun: "+err.Error(), http.StatusBadRequest)
		return
	}
	r, err := p.decide(request.Context(), "http", request.URL.Hostname(), port)
	if err != nil {
		writeFailure(w, request, err)
		return
	}
	w.Header()["Content-Type"] = nil // Without this the server guesses one where the origin gave none.
	p.forwarder.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), routeKey{}, r)))
}

func (p *Proxy) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(request *http.Request) (*url.URL, error) { return routeOf(request.Context()).upstream, nil },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			if r := routeOf(ctx); r.upstream == nil {
				return p.dialAny(ctx, r.addrs, r.target.port)
			}
			return p.dialer.DialContext(ctx, network, address)
		},
		TLSClientConfig:        &tls.Config{RootCAs: p.upstreamRoots},
		TLSHandshakeTimeout:    dialTimeout,
		DisableCompression:     true,
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: MaxHeaderBytes,
	}
}

func newForwarder(transport http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			// The origin and the upstream see the host that was checked, however the client spelled it.
			request.Out.Host = strings.TrimSuffix(routeOf(request.In.Context()).target.String(), ":80")
			request.Out.URL.Host = request.Out.Host
			request.Out.URL.RawQuery = request.In.URL.RawQuery // ReverseProxy drops what it cannot parse.
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorHandler:  writeFailure,
		ErrorLog:      silence,
	}
}

func writeFailure(w http.ResponseWriter, request *http.Request, err error) {
	if isRefusal(err) {
		http.Error(w, "agentrun: "+err.Error(), http.StatusForbidden)
		return
	}
	status := http.StatusBadGateway
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		status = http.StatusGatewayTimeout
	}
	http.Error(w, fmt.Sprintf("agentrun: cannot reach %s: %v", printable(request.URL.Host), err), status)
}

// handoff is the listener through which the HTTP server gets the clients that do not speak SOCKS.
type handoff struct {
	clients chan net.Conn
	closed  <-chan struct{}
}

func (h handoff) Accept() (net.Conn, error) {
	select {
	case client := <-h.clients:
		return client, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (handoff) Close() error   { return nil }
func (handoff) Addr() net.Addr { return &net.TCPAddr{} }
