package cli

import "runtime/debug"

// version prefers the release that the build was given to the module version that Go recorded.
func version(release string) string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
