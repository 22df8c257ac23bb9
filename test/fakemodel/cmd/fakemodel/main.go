// Command fakemodel serves the scripted model, for tests and the demo.
//
//	fakemodel --listen :8080 --scripts scripts.json
//
// The file maps API keys to steps: {"demo-key": [{"shell": "ls"}, {"say": "Done."}]}.
// More keys can be scripted while it runs, through fakemodel.Client.
package main

import (
	"flag"
	"log"
	"net/http"
	"os"

	"github.com/agentrun-dev/agentrun/test/fakemodel"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	scripts := flag.String("scripts", "", "a JSON file that maps API keys to their steps")
	flag.Parse()

	model := fakemodel.New()
	if *scripts != "" {
		if err := load(model, *scripts); err != nil {
			log.Fatalf("reading %s: %v", *scripts, err)
		}
	}
	log.Printf("listening on %s", *listen)
	log.Fatal(http.ListenAndServe(*listen, model))
}

func load(model *fakemodel.Server, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return model.Load(file)
}
