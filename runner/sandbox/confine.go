package sandbox

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/agentrun-dev/agentrun/runner/protocol"
)

// confineThread restricts the calling thread, and so whatever it forks, for good.
func confineThread(p *plan) error {
	if p.Backend == protocol.BackendNone {
		return nil
	}
	if p.Backend == protocol.BackendLandlock {
		if err := remountReadOnly(p.Paths); err != nil {
			return fmt.Errorf("make the mounts read-only: %w", err)
		}
	}
	// With no_new_privs, not even root gets capabilities back from execve.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if p.ABI > 0 {
		if err := applyLandlock(p); err != nil {
			return fmt.Errorf("apply Landlock: %w", err)
		}
	}
	if err := applySeccomp(p); err != nil {
		return fmt.Errorf("apply the seccomp filter: %w", err)
	}
	return nil
}
