package credential

// Login is a login file that a CLI refreshes itself.
type Login struct{}
