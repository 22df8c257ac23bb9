package sandbox

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The Landlock ABI versions that brought what the sandbox uses.
const (
	abiRefer       = 2 // Linux 5.19
	abiTruncate    = 3 // Linux 6.2
	abiIoctl       = 5 // Linux 6.10
	abiScopes      = 6 // Linux 6.12
	abiResolveUnix = 9
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileRights are those that a rule on anything but a directory may carry.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX

	landlockRuleNetPort = 2
)

// landlockABI returns the kernel's Landlock version, or 0 if it has none.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// allRights returns the file system rights of an ABI. Each version added the next bit.
func allRights(abi int) uint64 {
	last := uint64(unix.LANDLOCK_ACCESS_FS_REFER)
	switch {
	case abi >= abiResolveUnix:
		last = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	case abi >= abiIoctl:
		last = unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	case abi >= abiTruncate:
		last = unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	return last<<1 - 1
}

// ruleset is a Landlock ruleset's descriptor. The system calls are made directly because the
// libraries restrict every thread of a process.
type ruleset uintptr

// applyLandlock restricts the calling thread.
func applyLandlock(p *plan) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allRights(p.ABI)}
	if p.ABI >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if len(p.ClosedPorts) > 0 {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(fd))
	set := ruleset(fd)

	for _, r := range p.Paths {
		var err error
		switch r.Access {
		case writable:
			err = set.allowPath(r.Path, attr.Handled_access_fs)
		case readOnly:
			err = set.allowReading(r.Path, p.Paths)
		case hidden:
		}
		if err != nil {
			return err
		}
	}
	if len(p.ClosedPorts) > 0 {
		if err := set.allowPortsExcept(p.ClosedPorts); err != nil {
			return err
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allowReading grants path but for what is hidden beneath it. Landlock can only grant, so a
// directory on the way to a hidden path is granted entry by entry.
func (s ruleset) allowReading(path string, paths rules) error {
	var names []string
	for _, r := range paths {
		// What is hidden inside a writable directory is left to bubblewrap's mounts.
		if r.Access == hidden && within(r.Path, path) {
			if _, granted := paths.writableAbove(r.Path); !granted {
				name, _, _ := strings.Cut(strings.TrimPrefix(r.Path[len(path):], "/"), "/")
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return s.allowPath(path, readRights)
	}
	if err := s.allowPath(path, unix.LANDLOCK_ACCESS_FS_READ_DIR); err != nil {
		return err
	}
	entries, _ := os.ReadDir(path) // What cannot be listed is not granted.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if child := filepath.Join(path, name); paths.covering(child).Path != child {
			if err := s.allowReading(child, paths); err != nil {
				return err
			}
		}
	}
	return nil
}

// allowPath grants rights beneath path. It passes over links, which Landlock judges by their
// targets, and over what cannot be opened, which is then simply not granted.
func (s ruleset) allowPath(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return nil
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	// EBADFD is for objects that Landlock never restricts, such as a mounted namespace.
	if errno := s.add(unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&attr)); errno != 0 && errno != unix.EBADFD {
		return &fs.PathError{Op: "grant", Path: path, Err: errno}
	}
	return nil
}

// allowPortsExcept takes a rule for each port, since Landlock knows no ranges.
func (s ruleset) allowPortsExcept(closed []uint16) error {
	var isClosed [math.MaxUint16 + 1]bool
	for _, port := range closed {
		isClosed[port] = true
	}
	for port, skip := range isClosed {
		if skip {
			continue
		}
		attr := struct{ access, port uint64 }{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(port)}
		if errno := s.add(landlockRuleNetPort, unsafe.Pointer(&attr)); errno != 0 {
			return errno
		}
	}
	return nil
}

func (s ruleset) add(ruleType uintptr, attr unsafe.Pointer) unix.Errno {
	_, _, errno := unix.RawSyscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(s), ruleType, uintptr(attr), 0, 0, 0)
	return errno
}
