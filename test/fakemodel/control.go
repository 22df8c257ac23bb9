package fakemodel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

const controlPath = "/fakemodel/runs/"

// Client scripts a Server in another process.
type Client struct {
	// URL is the server's root.
	URL string
	// HTTP defaults to http.DefaultClient.
	HTTP *http.Client
}

// Script is Server.Script.
func (c Client) Script(ctx context.Context, key string, steps ...Step) error {
	body, err := json.Marshal(steps)
	if err != nil {
		return err
	}
	_, err = c.do(ctx, http.MethodPut, url.PathEscape(key), body)
	return err
}

// Calls is Run.Calls.
func (c Client) Calls(ctx context.Context, key string) (Calls, error) {
	body, err := c.do(ctx, http.MethodGet, url.PathEscape(key), nil)
	if err != nil {
		return nil, err
	}
	var calls Calls
	err = json.Unmarshal(body, &calls)
	return calls, err
}

// Release is Run.Release.
func (c Client) Release(ctx context.Context, key, name string) error {
	_, err := c.do(ctx, http.MethodPost, url.PathEscape(key)+"/release/"+url.PathEscape(name), nil)
	return err
}

func (c Client) do(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+controlPath+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, request.URL, response.Status, answer)
	}
	return answer, err
}

// Load reads scripts from a JSON object that maps each key to its steps.
func (s *Server) Load(r io.Reader) error {
	var scripts map[string][]Step
	if err := decodeStrictly(r, &scripts); err != nil {
		return err
	}
	for key, steps := range scripts {
		s.Script(key, steps...)
	}
	return nil
}

func decodeStrictly[T any](r io.Reader, into *T) error {
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (s *Server) putScript(w http.ResponseWriter, r *http.Request) {
	var steps []Step
	if err := decodeStrictly(r.Body, &steps); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.Script(r.PathValue("key"), steps...)
}

func (s *Server) withRun(serve func(http.ResponseWriter, *http.Request, *Run)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if run := s.run(r.PathValue("key")); run != nil {
			serve(w, r, run)
		} else {
			http.Error(w, "this key has no script", http.StatusNotFound)
		}
	}
}

func getCalls(w http.ResponseWriter, _ *http.Request, run *Run) {
	_ = json.NewEncoder(w).Encode(run.Calls())
}

func postRelease(_ http.ResponseWriter, r *http.Request, run *Run) { run.Release(r.PathValue("name")) }
