// Command gitserver serves git repositories to the runs of a demo or an end-to-end test. It needs git.
//
//	GITSERVER_TOKEN=dummy gitserver --dir /repos --cert tls.crt --key tls.key app=/seed/app
//
// Each argument makes a repository from the files of a directory, here https://HOST:8443/app.git.
// Without a certificate it serves plain HTTP. To see what was pushed, run git in DIR/NAME.git.
package main

import (
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentrun-dev/agentrun/test/gitserver"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8443", "the `address` to listen on; in a pod, :8443")
	dir := flag.String("dir", ".", "the `directory` of the repositories")
	certificate := flag.String("cert", "", "the certificate's `file`")
	key := flag.String("key", "", "the `file` of the certificate's key")
	flag.Parse()

	server, err := newServer(*dir, flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	if *certificate == "" {
		log.Fatal(http.ListenAndServe(*listen, server))
	}
	log.Fatal(http.ListenAndServeTLS(*listen, *certificate, *key, server))
}

func newServer(dir string, seeds []string) (*gitserver.Server, error) {
	token := os.Getenv("GITSERVER_TOKEN")
	if token == "" {
		return nil, errors.New("set GITSERVER_TOKEN to the token that clients must give")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	server, err := gitserver.New(dir, token)
	if err != nil {
		return nil, err
	}
	for _, seed := range seeds {
		name, source, found := strings.Cut(seed, "=")
		if !found || !filepath.IsAbs(source) {
			return nil, errors.New("an argument must be NAME=/DIRECTORY")
		}
		if err := importMount(server, name, source); err != nil {
			return nil, err
		}
	}
	return server, nil
}

// importMount commits the files that a mounted ConfigMap shows, not the links that it is made of.
func importMount(server *gitserver.Server, name, source string) error {
	if data, err := filepath.EvalSymlinks(filepath.Join(source, "..data")); err == nil {
		source = data
	}
	return server.Import(name, source)
}
