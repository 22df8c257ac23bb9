package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// start launches the stage, inside the wrapper if there is one, and waits until it is confined.
func start(ctx context.Context, cfg *Config, p plan, wrapper []string) (*Box, error) {
	box := &Box{backend: p.Backend, dir: cfg.Dir, done: make(chan struct{}), exitCode: killedCode}
	if err := box.launch(cfg, wrapper); err != nil {
		return nil, err
	}
	p.Listeners = cfg.Listeners
	stop := context.AfterFunc(ctx, func() { box.channel.Close() })
	err := box.handshake(p)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err == nil {
		return box, nil
	}
	_ = box.Close() // No command has run, so the reason for not starting is all that matters.
	if said := strings.Join(strings.Fields(box.diagnostics.String()), " "); said != "" && ctx.Err() == nil {
		err = errors.New(said)
	}
	return nil, err
}

func (b *Box) launch(cfg *Config, wrapper []string) error {
	// The program travels as a descriptor, since its path may be hidden or, after an upgrade, another file's.
	executable, err := os.OpenFile("/proc/self/exe", unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer executable.Close()
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(pair[0]), "channel")
	defer theirs.Close()
	if b.channel, err = newChannel(os.NewFile(uintptr(pair[1]), "channel")); err != nil {
		return err
	}

	files := []*os.File{theirs, executable}
	for _, stream := range []*os.File{cfg.Stdin, cfg.Stdout, cfg.Stderr} {
		if stream == nil {
			stream = null
		}
		files = append(files, stream)
	}
	wrapper = append(wrapper, "/proc/self/fd/"+strconv.Itoa(executableFD), stageArgument)
	b.stage = &exec.Cmd{
		Path:       wrapper[0],
		Args:       wrapper,
		Env:        []string{},
		Dir:        "/",
		Stderr:     &b.diagnostics,
		ExtraFiles: files,
		WaitDelay:  time.Second,
		// Ctrl-C is for the runner alone, which decides what the command gets.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := b.stage.Start(); err != nil {
		return errors.Join(err, b.channel.Close())
	}
	return nil
}

func (b *Box) handshake(p plan) error {
	if err := b.channel.Encode(p); err != nil {
		return fmt.Errorf("the sandbox stage is gone: %w", err)
	}
	for range p.Listeners {
		listener, err := b.channel.receiveListener()
		if err != nil {
			return fmt.Errorf("receive a listener from the sandbox stage: %w", err)
		}
		b.listeners = append(b.listeners, listener)
	}
	return b.channel.receiveResult()
}
