package transcript

import "path/filepath"

// Layout says where a CLI keeps conversations in its state directory.
//
// A conversation is a file named ID.jsonl, or with a name that ends in -ID.jsonl or _ID.jsonl, unless DirPrefix is set.
type Layout struct {
	// Root is the directory, relative to the state directory, that holds the conversations at any depth.
	Root string
	// RestoreDir returns the directory, relative to Root, where the CLI looks for a conversation
	// that it is to continue in workDir. Nil means Root itself.
	RestoreDir func(workDir string) string

	// DirPrefix is set when a conversation is a directory, whose name is DirPrefix and the ID.
	DirPrefix string
	// WholeRoot is set, with DirPrefix, when the form of the CLI's files is not known. All of Root is then the conversation,
	// and its ID is any text for which [IsName] holds.
	WholeRoot bool
	// Main, if set with WholeRoot, returns a path.Match pattern for the file in Root that a reader wants first.
	Main func(id string) string
	// Companion is set when a directory named ID beside the file belongs to the conversation too.
	Companion bool
	// WorkDirField names the field of the file's first line, a JSON object, that the CLI takes its work
	// directory from. Restoring sets it to the new one.
	WorkDirField string
}

// restoredPath returns where, relative to the state directory, the conversation that was saved under a name goes.
func (l Layout) restoredPath(name, workDir string) string {
	switch {
	case l.WholeRoot:
		return l.Root
	case l.RestoreDir != nil:
		return filepath.Join(l.Root, l.RestoreDir(workDir), name)
	default:
		return filepath.Join(l.Root, name)
	}
}

// Restored is a saved conversation that has been put back for the CLI to continue.
type Restored struct {
	ID string
	// Path is the absolute path of the transcript.
	Path string
}
