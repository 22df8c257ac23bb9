// Package seccomp is the sandbox's filter of system calls.
package seccomp

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The filter knows an architecture's own calls up to lastArchCall, and these, whose numbers are the same
// on every architecture. It denies some of those by name, and answers every other call with ENOSYS.
const (
	firstCommonCall  = unix.SYS_PIDFD_SEND_SIGNAL
	lastReviewedCall = unix.SYS_REMOVEXATTRAT
)

// privilegedCalls are those that container runtimes deny to a process with no capabilities.
var privilegedCalls = append([]uint32{
	unix.SYS_ACCT, unix.SYS_ADD_KEY, unix.SYS_BPF, unix.SYS_CHROOT, unix.SYS_CLOCK_SETTIME,
	unix.SYS_DELETE_MODULE, unix.SYS_FANOTIFY_INIT, unix.SYS_FINIT_MODULE, unix.SYS_FSCONFIG,
	unix.SYS_FSMOUNT, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_GET_MEMPOLICY, unix.SYS_INIT_MODULE,
	unix.SYS_KCMP, unix.SYS_KEXEC_FILE_LOAD, unix.SYS_KEXEC_LOAD, unix.SYS_KEYCTL, unix.SYS_LOOKUP_DCOOKIE,
	unix.SYS_MBIND, unix.SYS_MIGRATE_PAGES, unix.SYS_MOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_MOVE_MOUNT,
	unix.SYS_MOVE_PAGES, unix.SYS_NFSSERVCTL, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_OPEN_TREE,
	unix.SYS_PERF_EVENT_OPEN, unix.SYS_PIDFD_GETFD, unix.SYS_PIVOT_ROOT, unix.SYS_PROCESS_MADVISE,
	unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD, unix.SYS_REBOOT, unix.SYS_REQUEST_KEY, unix.SYS_SETDOMAINNAME,
	unix.SYS_SETHOSTNAME, unix.SYS_SETNS, unix.SYS_SETTIMEOFDAY, unix.SYS_SET_MEMPOLICY,
	unix.SYS_SET_MEMPOLICY_HOME_NODE, unix.SYS_SWAPOFF, unix.SYS_SWAPON, unix.SYS_SYSLOG, unix.SYS_UMOUNT2,
	unix.SYS_UNSHARE, unix.SYS_USERFAULTFD, unix.SYS_VHANGUP,
}, privilegedArchCalls...)

// opaqueCalls do their work where a filter cannot see it. On ENOSYS libraries use the older calls.
var opaqueCalls = []uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER}

// ipcCalls reach the objects of the user's other programs, unless there is an IPC namespace.
var ipcCalls = []uint32{
	unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
	unix.SYS_SEMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN,
	unix.SYS_MQ_UNLINK,
}

// personalities are PER_LINUX and PER_LINUX32, each with and without UNAME26, and the query.
var personalities = []uint32{0, 0x8, 0x20000, 0x20008, 0xffffffff}

const (
	namespaceFlags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	socketTypeBits = 0xf
)

var denied = fail(unix.EPERM)

// Policy says what the filter must restrict because no namespace does.
type Policy struct {
	// SharedNetwork is for a command with no network namespace of its own.
	SharedNetwork bool
	// NoIPC is for a command that shares its IPC namespace with other people's programs.
	NoIPC bool
	// NoUnixSockets, on a shared network, leaves the command only connected pairs of them.
	NoUnixSockets bool
	// NoTCP, on a shared network, leaves the command no socket that could reach a port.
	NoTCP bool
	// StandIns need a shared network, since only then is there a listener.
	StandIns StandIns
}

// Apply filters the calling thread. On a shared network it returns a listener, which other threads must serve.
func Apply(p Policy) (Listener, error) {
	var flags uintptr
	if p.SharedNetwork {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	code := filter(p)
	prog := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return 0, errno
	}
	return Listener(listener), nil
}

func filter(p Policy) program {
	network := namespacedNetwork()
	if p.SharedNetwork {
		network = sharedNetwork(p)
	}
	var ipc program
	if p.NoIPC {
		ipc = ifAny(ipcCalls, fail(unix.ENOSYS))
	}
	return slices.Concat(
		load(archOffset),
		unless(auditArch, fail(unix.ENOSYS)),
		load(numberOffset),
		ifAbove(lastReviewedCall, fail(unix.ENOSYS)),
		ifBetween(lastArchCall, firstCommonCall, fail(unix.ENOSYS)),
		ifAny(opaqueCalls, fail(unix.ENOSYS)),
		ifAny(privilegedCalls, denied),
		p.StandIns.filter(),
		ifEqual(unix.SYS_CLONE, load(arg(0)), ifBits(namespaceFlags, denied), allow),
		ifEqual(unix.SYS_PERSONALITY, load(arg(0)), ifAny(personalities, allow), denied),
		// These would type into a terminal.
		ifEqual(unix.SYS_IOCTL, load(arg(1)), ifAny([]uint32{unix.TIOCSTI, unix.TIOCLINUX}, denied), allow),
		// With a pid it would lower the runner's limits.
		ifEqual(unix.SYS_PRLIMIT64, load(arg(0)), ifEqual(0, allow), denied),
		// A listener of the command's own would take the stage's place.
		ifEqual(unix.SYS_SECCOMP, load(arg(1)), ifBits(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, denied), allow),
		network,
		ipc,
		allow,
	)
}

// routeNetlink lets programs list the network interfaces.
var routeNetlink = ifEqual(unix.AF_NETLINK, load(arg(2)), ifEqual(unix.NETLINK_ROUTE, allow), fail(unix.EPROTONOSUPPORT))

// namespacedNetwork allows the address families that a network namespace contains.
func namespacedNetwork() program {
	return ifAny([]uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR},
		load(arg(0)),
		ifAny([]uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6}, allow),
		routeNetlink,
		fail(unix.EAFNOSUPPORT))
}

// sharedNetwork leaves the command the stage's pinned TCP sockets, and no way to unpin them.
// UDP and IPv6 sockets cannot be pinned: IP_PKTINFO and a link-local bind each undo it.
func sharedNetwork(p Policy) program {
	tcpSocket, unixSocket, unixPair := notify, allow, allow
	if p.NoTCP {
		tcpSocket = fail(unix.EACCES)
	}
	if p.NoUnixSockets {
		// A socket of a datagram pair can still send to any named socket.
		unixSocket = fail(unix.EACCES)
		unixPair = slices.Concat(load(arg(1)), mask(socketTypeBits),
			ifAny([]uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow), fail(unix.EACCES))
	}
	// Fast Open connects without connect, and so past the port rules.
	noFastOpen := slices.Concat(ifBits(unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP)), allow)
	return slices.Concat(
		ifEqual(unix.SYS_SOCKET,
			load(arg(0)),
			ifEqual(unix.AF_UNIX, unixSocket),
			routeNetlink,
			unless(unix.AF_INET, fail(unix.EAFNOSUPPORT)),
			load(arg(1)), mask(socketTypeBits), unless(unix.SOCK_STREAM, fail(unix.EACCES)),
			load(arg(2)), ifAny([]uint32{0, unix.IPPROTO_TCP}, tcpSocket),
			fail(unix.EPROTONOSUPPORT)),
		ifEqual(unix.SYS_SOCKETPAIR, load(arg(0)), ifEqual(unix.AF_UNIX, unixPair), fail(unix.EAFNOSUPPORT)),
		ifEqual(unix.SYS_SETSOCKOPT,
			load(arg(1)), unless(unix.SOL_SOCKET, allow),
			load(arg(2)), ifAny([]uint32{unix.SO_BINDTODEVICE, unix.SO_BINDTOIFINDEX}, denied),
			allow),
		ifAny([]uint32{unix.SYS_SENDTO, unix.SYS_SENDMMSG}, load(arg(3)), noFastOpen),
		ifEqual(unix.SYS_SENDMSG, load(arg(2)), noFastOpen),
	)
}
