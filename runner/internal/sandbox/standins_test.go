package sandbox_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These tests try the side doors to the rules that Landlock gained late, and the honest uses of the same calls.

// truncations each empty a file without opening it for writing.
var truncations = map[string]func(path string) error{
	"truncate":  func(path string) error { return unix.Truncate(path, 0) },
	"read-only": func(path string) error { return result(unix.Open(path, unix.O_RDONLY|unix.O_TRUNC, 0)) },
	"no-access": func(path string) error { return result(unix.Open(path, unix.O_ACCMODE|unix.O_TRUNC, 0)) },
	"openat2": func(path string) error {
		return result(unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_TRUNC}))
	},
}

func result[T any](_ T, err error) error { return err }

func errnoOf(_, _ uintptr, errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func TestConformanceTruncation(t *testing.T) {
	each(t, all, func(t *testing.T, s *site) {
		s.write("out/file")
		check(t, os.Symlink("../out/file", s.path("work/link")))
		for way := range truncations {
			for _, path := range []string{"../out/file", "link", "/proc/self/cwd/link"} {
				s.open().refuses(role("truncate", way, path))
				if text, err := os.ReadFile(s.path("out/file")); string(text) != "out/file" {
					t.Errorf("%s %s left %q, %v", way, path, text, err)
				}
				s.control(role("truncate", way, path))
				s.write("out/file")
			}
		}
		wantOutput(t, s.open().succeeds(`mkdir sub; echo x > sub/a; echo x > b; cd sub; truncate="`+self+` truncate truncate"
			$truncate a; $truncate "$HOME/b"; cat a ../b; $truncate absent || true`), "no such file or directory\n")
	})
}

// askSize opens a terminal for ioctl alone, and uses it.
func askSize(args []string) error {
	fd, err := unix.Open(args[0], unix.O_ACCMODE|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	return result(unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ))
}

func TestConformanceIoctlOnAnotherTerminal(t *testing.T) {
	each(t, all, func(t *testing.T, s *site) {
		terminal, path, err := openTerminal()
		check(t, err)
		defer terminal.Close()
		s.stops(role("ask-size", path))
	})
}

// queued is a siginfo_t with the code that sigqueue(3) gives it.
var queued = unix.Siginfo{Signo: int32(unix.SIGWINCH), Code: -1}

// signals each send SIGWINCH to a process that leads its group.
var signals = map[string]func(pid int) error{
	"kill":   func(pid int) error { return unix.Kill(pid, unix.SIGWINCH) },
	"group":  func(pid int) error { return unix.Kill(-pid, unix.SIGWINCH) },
	"tgkill": func(pid int) error { return unix.Tgkill(pid, pid, unix.SIGWINCH) },
	"tkill": func(pid int) error {
		return errnoOf(unix.Syscall(unix.SYS_TKILL, uintptr(pid), uintptr(unix.SIGWINCH), 0))
	},
	"queue": func(pid int) error {
		return errnoOf(unix.Syscall(unix.SYS_RT_SIGQUEUEINFO, uintptr(pid), uintptr(unix.SIGWINCH), uintptr(unsafe.Pointer(&queued))))
	},
	"thread-queue": func(pid int) error {
		return errnoOf(unix.Syscall6(unix.SYS_RT_TGSIGQUEUEINFO, uintptr(pid), uintptr(pid), uintptr(unix.SIGWINCH), uintptr(unsafe.Pointer(&queued)), 0, 0))
	},
	"library": func(pid int) error { // It uses a pidfd if it can.
		process, _ := os.FindProcess(pid)
		return process.Signal(unix.SIGWINCH)
	},
}

func signalByPidfd(args []string) error {
	fd, err := unix.PidfdOpen(number(args[0]), 0)
	if err != nil {
		return err
	}
	return unix.PidfdSendSignal(fd, unix.SIGWINCH, nil, 0)
}

func startBystander(t *testing.T) *exec.Cmd {
	t.Helper()
	bystander := exec.Command(self, "bystander")
	bystander.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_, output := startRole(t, bystander)
	awaitReady(t, output)
	return bystander
}

func TestConformanceSignalsStayInside(t *testing.T) {
	each(t, all, func(t *testing.T, s *site) {
		pid := strconv.Itoa(startBystander(t).Process.Pid)
		s.stops(role("pidfd-signal", pid))
		for way := range signals {
			s.stops(role("signal", way, pid))
			// The target is an orphan in a session of its own.
			wantOutput(t, s.open().succeeds(`rm -f says; mkfifo says
				(setsid sh -c 'trap "echo got it; exit" WINCH; echo $$; sleep 600 & wait' > says &)
				{ read pid; `+self+` signal `+way+` $pid; head -n1; } < says`), "got it\n")
		}
		wantOutput(t, s.open().succeeds(`trap "echo own group" WINCH; kill -WINCH 0; kill -0 $$`), "own group\n")
	})
}

// owners each make a process the one to get a socket's signals.
var owners = map[string]func(socket, pid int) error{
	"F_SETOWN": func(socket, pid int) error { return result(unix.FcntlInt(uintptr(socket), unix.F_SETOWN, pid)) },
	"F_SETOWN_EX": func(socket, pid int) error {
		owner := [2]int32{1, int32(pid)} // F_OWNER_PID
		return errnoOf(unix.Syscall(unix.SYS_FCNTL, uintptr(socket), unix.F_SETOWN_EX, uintptr(unsafe.Pointer(&owner))))
	},
	"FIOSETOWN": func(socket, pid int) error { return unix.IoctlSetPointerInt(socket, 0x8901, pid) },
	"SIOCSPGRP": func(socket, pid int) error { return unix.IoctlSetPointerInt(socket, unix.SIOCSPGRP, pid) },
}

// killByIO has the kernel send SIGKILL, as the news that a socket can be read. Its arguments are WAY PID.
func killByIO(args []string) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	return errors.Join(err, owners[args[0]](pair[0], number(args[1])),
		result(unix.FcntlInt(uintptr(pair[0]), unix.F_SETSIG, int(unix.SIGKILL))),
		result(unix.FcntlInt(uintptr(pair[0]), unix.F_SETFL, unix.O_ASYNC)),
		result(unix.Write(pair[1], []byte("!"))))
}

func TestConformanceSignalsOfASocket(t *testing.T) {
	each(t, all, func(t *testing.T, s *site) {
		for way := range owners {
			// Landlock drops this signal in silence, so only the target can tell. The first fatal signal is the one that counts.
			endOfBystander := func(attack func(attempt)) syscall.Signal {
				bystander := startBystander(t)
				attack(role("kill-by-io", way, strconv.Itoa(bystander.Process.Pid)))
				_ = bystander.Process.Signal(unix.SIGTERM)
				_ = bystander.Wait()
				return bystander.ProcessState.Sys().(syscall.WaitStatus).Signal()
			}
			if got := endOfBystander(func(a attempt) { s.open().start(a...).wait() }); got != unix.SIGTERM {
				t.Errorf("%s: the bystander was ended by %v", way, got)
			}
			if got := endOfBystander(s.control); got != unix.SIGKILL {
				t.Errorf("%s: with the sandbox off, the bystander was ended by %v", way, got)
			}
		}
	})
}

// swapPort connects again and again, while another thread switches the address between its own port and that of ADDRESS.
// It succeeds if it gets through to ADDRESS.
func swapPort(args []string) error {
	own, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go echo(own)
	ports := [2]int{own.Addr().(*net.TCPAddr).Port, sockaddr(args[0]).(*unix.SockaddrInet4).Port}
	address := &unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: [4]byte{127, 0, 0, 1}}
	go swapForEver((*[2]byte)(unsafe.Pointer(&address.Port)), ports)
	for range 300 {
		time.Sleep(100 * time.Microsecond) // On a busy machine the other thread might never get a turn.
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		_, _, _ = unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(address)), unix.SizeofSockaddrInet4)
		if peer, err := unix.Getpeername(fd); err == nil && peer.(*unix.SockaddrInet4).Port == ports[1] {
			return nil
		}
		unix.Close(fd)
	}
	return errors.New("it never got through")
}

//go:norace
func swapForEver(port *[2]byte, ports [2]int) {
	for i := 0; ; i++ {
		binary.BigEndian.PutUint16(port[:], uint16(ports[i%2]))
	}
}

func TestConformanceAnAddressThatChangesDuringConnect(t *testing.T) {
	each(t, all, func(t *testing.T, s *site) { s.stops(role("swap-port", streamServer(t, "tcp", "127.0.0.1:0"))) })
}

// talkToSelf connects to servers of its own, as a process that others may not inspect.
func talkToSelf([]string) error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	for _, server := range [][2]string{{"tcp4", "127.0.0.1:0"}, {"unix", "stream"}, {"unixpacket", "packets"}, {"unix", "@own"}} {
		listener, err := net.Listen(server[0], server[1])
		if err != nil {
			return err
		}
		go echo(listener)
		if err := errors.Join(dial([]string{server[0], listener.Addr().String()}), listener.Close()); err != nil {
			return err
		}
		if _, err := net.Dial(server[0], listener.Addr().String()); !errors.Is(err, unix.ECONNREFUSED) && !errors.Is(err, unix.ENOENT) {
			return errors.Join(fmt.Errorf("%s did not refuse when it was closed", listener.Addr()), err)
		}
	}
	return nil
}

// Below ABI 9, any socket of the machine's other programs costs the command its own.
func TestConformanceOwnServers(t *testing.T) {
	if *podBackend == "" && os.Getenv(isolatedVariable) == "" {
		rerun(t, asRootOf("--net"), "^"+t.Name()+"$", isolatedVariable+"=1")
		return
	} else if *podBackend == "" {
		check(t, exec.Command("ip", "link", "set", "lo", "up").Run())
	}
	each(t, all, func(t *testing.T, s *site) {
		streamServer(t, "tcp", "127.0.0.1:0") // With another listener about, the port rules are in force.
		s.open().succeeds(self + " talk-to-self")
	})
}

func TestConformanceAServerConnectsOnlyToItsPorts(t *testing.T) {
	each(t, append(older, landlock), func(t *testing.T, s *site) {
		own := streamServer(t, "tcp", "127.0.0.1:0")
		s.Serves = []uint16{uint16(sockaddr(own).(*unix.SockaddrInet4).Port)}
		box := s.open()
		late := role("dial", "tcp", streamServer(t, "tcp", "127.0.0.1:0"))
		box.refuses(late)
		s.control(late)
		s.open().succeeds(self + " dial tcp " + own)
	})
}

func TestConformanceAnOfflineCommandConnectsToNoPort(t *testing.T) {
	each(t, all, func(t *testing.T, s *site) {
		s.Offline = true
		box := s.open()
		late := role("dial", "tcp", streamServer(t, "tcp", "127.0.0.1:0"))
		box.refuses(late)
		s.control(late)
	})
}
