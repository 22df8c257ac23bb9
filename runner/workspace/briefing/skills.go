package briefing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentrun-dev/agentrun/runner/protocol"
	"github.com/agentrun-dev/agentrun/runner/runtime"
)

const (
	skillFile = "SKILL.md"
	// maxSkillEntries also ends a loop of links.
	maxSkillEntries = 4096
)

// described matches the front matter without which some CLIs drop a skill in silence.
var described = regexp.MustCompile(`(?s)^---[ \t]*\n(.*?\n)??description:.*?\n---`)

func readSkills(specs []protocol.Skill) ([]runtime.Skill, error) {
	var skills []runtime.Skill
	for _, spec := range specs {
		dir, err := filepath.Abs(spec.Dir.Path)
		if err != nil {
			return nil, err
		}
		skill := runtime.Skill{Name: cmp.Or(spec.Name, filepath.Base(dir))}
		if !plainName.MatchString(skill.Name) {
			return nil, fmt.Errorf("%q cannot be a skill's name: use up to 64 letters, digits, '_' and '-'", skill.Name)
		}
		if slices.ContainsFunc(skills, func(other runtime.Skill) bool { return other.Name == skill.Name }) {
			return nil, fmt.Errorf("two skills have the name %q", skill.Name)
		}
		if skill.Files, err = readSkill(dir); err != nil {
			return nil, fmt.Errorf("cannot load the skill in %s: %w", spec.Dir, err)
		}
		skills = append(skills, skill)
	}
	return skills, nil
}

func readSkill(dir string) (map[string][]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := readTree(root)
	if err != nil {
		return nil, err
	}
	text, found := files[skillFile]
	if !found {
		return nil, errors.New("found no " + skillFile)
	}
	text = bytes.ReplaceAll(bytes.TrimLeft(text, "\ufeff\r\n"), []byte("\r\n"), []byte("\n"))
	if !described.Match(text) {
		return nil, errors.New(skillFile + ` must begin with a "name:" and a "description:" between two lines of ---`)
	}
	files[skillFile] = text
	return files, nil
}

// readTree follows the links that stay in root, as those of a mounted ConfigMap do. It skips the mount's own
// directories, whose names begin with two dots.
func readTree(root *os.Root) (map[string][]byte, error) {
	files, size, count := map[string][]byte{}, 0, 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, err := fs.ReadDir(root.FS(), queue[0])
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			if strings.HasPrefix(entry.Name(), "..") || entry.Name() == ".git" {
				continue
			}
			if info, err := root.Stat(name); err == nil && info.IsDir() {
				queue = append(queue, name)
			} else if files[name], err = readRegular(root, name, protocol.MaxContextBytes); err != nil {
				return nil, err
			}
			if size, count = size+len(files[name]), count+1; size > protocol.MaxContextBytes || count > maxSkillEntries {
				return nil, fmt.Errorf("it is larger than the limit of %d bytes in %d files", protocol.MaxContextBytes, maxSkillEntries)
			}
		}
	}
	return files, nil
}
