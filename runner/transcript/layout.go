package transcript

// Layout says where a CLI keeps conversations in its state directory.
type Layout struct{}

// Restored is a saved conversation that has been put back for the CLI to continue.
type Restored struct {
	ID string
	// Path is the absolute path of the transcript.
	Path string
}
