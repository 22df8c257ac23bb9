package agent

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Context is what an agent is given besides its prompt. Each adapter passes it on in its CLI's own way.
type Context struct {
	// Brief holds standing instructions, or "".
	Brief      string
	Skills     []Skill
	MCPServers []MCPServer
}

// Skill is a directory with a SKILL.md.
type Skill struct {
	// Name has only letters, digits, '_' and '-'.
	Name string
	// Summary is the front matter of its SKILL.md, which says when to use it.
	Summary string
	// Files holds the contents by relative path.
	Files map[string][]byte
}

// MCPServer is a program to start, or else a URL. Its JSON is the form that most CLIs read.
// Its texts are literal, so an adapter escapes whatever its CLI would expand.
type MCPServer struct {
	// Name has only letters, digits, '_' and '-'.
	Name string `json:"-"`
	// Type is "stdio" or "http".
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Rewrite returns a copy of the server with a change made to its command, arguments, URL and values.
func (s MCPServer) Rewrite(change func(string) string) MCPServer {
	s.Command, s.URL = change(s.Command), change(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = change(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			values[name] = change(value)
		}
	}
	return s
}

// AddBrief adds the brief as a file in the state directory, and returns its path, or "" if there is no brief.
// A brief can be too long for an argument.
func (l *Launch) AddBrief(setup Setup) string {
	if setup.Context.Brief == "" {
		return ""
	}
	path := filepath.Join(setup.StateDir, "brief.md")
	l.AddFile(path, []byte(setup.Context.Brief))
	return path
}

// BriefWithSkills adds the skills as files in the state directory, and returns the brief followed by a list of them.
// It is for a CLI that cannot load the run's skills without also loading the repository's.
func (l *Launch) BriefWithSkills(setup Setup) string {
	dir := filepath.Join(setup.StateDir, "agentrun-skills")
	l.AddSkills(setup, dir)
	parts := []string{setup.Context.Brief}
	for i, skill := range setup.Context.Skills {
		if i == 0 {
			parts = append(parts, "You have these skills. When one fits the task, read its file first and follow it.")
		}
		parts = append(parts, skill.Summary+"\nfile: "+filepath.Join(dir, skill.Name, "SKILL.md"))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// AddSkills adds each skill's files under dir, in a directory named after the skill.
func (l *Launch) AddSkills(setup Setup, dir string) {
	for _, skill := range setup.Context.Skills {
		for name, content := range skill.Files {
			l.AddFile(filepath.Join(dir, skill.Name, name), content)
		}
	}
}
