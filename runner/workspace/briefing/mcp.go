package briefing

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/env"
	"github.com/agentrun-dev/agentrun/runner/input"
	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/runner/runtime"
)

const maxConfigBytes = 1 << 20

func readServers(spec protocol.Context, environ []string, onSecret func(string)) (servers []runtime.MCPServer, err error) {
	if !spec.MCPConfig.IsZero() {
		text, err := input.Text("the MCP configuration", spec.MCPConfig, maxConfigBytes)
		if err != nil {
			return nil, err
		}
		if servers, err = parseConfig(text); err != nil {
			return nil, fmt.Errorf("the MCP configuration %s: %w", spec.MCPConfig, err)
		}
	}
	for _, given := range spec.MCPServers {
		server := runtime.MCPServer{Name: given.Name, Command: given.Command, Args: given.Args, URL: given.URL}
		if server.Env, err = resolve(given.Env, environ, onSecret); err == nil {
			server.Headers, err = resolve(given.Headers, environ, onSecret)
		}
		if err != nil {
			return nil, fmt.Errorf("the MCP server %q: %w", given.Name, err)
		}
		servers = append(servers, server)
	}

	for i := range servers {
		server := &servers[i]
		if slices.ContainsFunc(servers[:i], func(other runtime.MCPServer) bool { return other.Name == server.Name }) {
			return nil, fmt.Errorf("two MCP servers have the name %q", server.Name)
		}
		if err := complete(server); err != nil {
			return nil, fmt.Errorf("the MCP server %q: %w", server.Name, err)
		}
		maskSecrets(server, onSecret)
	}
	return servers, nil
}

func parseConfig(text []byte) ([]runtime.MCPServer, error) {
	var config struct {
		Servers map[string]runtime.MCPServer `json:"mcpServers"`
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	if config.Servers == nil {
		return nil, errors.New(`it must have the form {"mcpServers": {"NAME": {"command": "..."}}}`)
	}
	var servers []runtime.MCPServer
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		server := config.Servers[name]
		server.Name = name
		servers = append(servers, server)
	}
	return servers, nil
}

// complete checks a server, and sets its type.
func complete(server *runtime.MCPServer) error {
	switch {
	case !isPlain(server.Name):
		return errors.New("its name must have up to 64 letters, digits, '_' and '-'")
	case server.Type == "sse":
		return errors.New(`not every CLI speaks the type "sse": give the URL of its streamable HTTP endpoint`)
	case server.Command != "" && server.URL == "" && len(server.Headers) == 0:
		server.Type = "stdio"
	case server.Command == "" && len(server.Args)+len(server.Env) == 0 && (strings.HasPrefix(server.URL, "https://") || strings.HasPrefix(server.URL, "http://")):
		server.Type = "http"
	default:
		return errors.New("it needs either a command, with args and env, or an http(s) url, with headers")
	}
	return nil
}

func resolve(vars []protocol.Var, environ []string, onSecret func(string)) (map[string]string, error) {
	values := map[string]string{}
	for _, v := range vars {
		if v.From != "" {
			at := slices.IndexFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, v.From+"=") })
			if at < 0 && v.Optional {
				continue
			} else if at < 0 {
				return nil, fmt.Errorf("cannot set %s: %s does not exist: create it, or correct the name", v.Name, cmp.Or(v.Origin, v.From))
			}
			// A Secret that was made from a file ends in a newline, which no header can hold.
			v.Value = strings.TrimRight(environ[at][len(v.From)+1:], "\r\n")
		}
		if values[v.Name] = v.Value; v.Secret {
			onSecret(v.Value)
		}
	}
	return values, nil
}

// maskSecrets reports the values that look like credentials, whether or not they were marked.
func maskSecrets(server *runtime.MCPServer, onSecret func(string)) {
	for name, value := range server.Env {
		if env.MarksSecret(name) {
			onSecret(value)
		}
	}
	for name, value := range server.Headers {
		if strings.EqualFold(name, "Authorization") {
			onSecret(value[strings.LastIndex(value, " ")+1:])
		} else if env.MarksSecret(strings.ReplaceAll(name, "-", "_")) {
			onSecret(value)
		}
	}
}
