package sandbox

// CapABI makes the Box behave as on a kernel whose Landlock is no newer than abi.
func (c *Config) CapABI(abi int) {
	c.kernelABI = func() int { return min(abi, landlockABI()) }
}
