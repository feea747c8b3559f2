package servers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

// The real time that a server has for one answer, and to start or to be reset.
const (
	answerLimit = 20 * time.Second
	startLimit  = 2 * time.Minute
)

// instance is one real server. One run has it at a time.
type instance struct {
	spec     *scenarios.Server
	protocol protocol
	address  string
	// dir, process and exited are set for one that the broker has started.
	dir     string
	process *exec.Cmd
	exited  chan struct{}
	admin   administrator
}

// ready starts the server, or connects to it, unless that has been done.
func (i *instance) ready(ctx context.Context) (err error) {
	if i.address != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if i.address = i.spec.Address; i.address == "" {
		err = i.start(ctx)
	} else {
		err = i.connect(ctx)
	}
	if err != nil {
		i.stop()
	}
	return err
}

func (i *instance) start(ctx context.Context) error {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	i.address = free.Addr().String()
	if i.dir, err = os.MkdirTemp("", "reconsim-server-"); errors.Join(err, free.Close()) != nil {
		return err
	}
	log, err := os.Create(filepath.Join(i.dir, "log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // The server has its own.
	process := i.shell(context.WithoutCancel(ctx), cmp.Or(i.spec.Command, i.protocol.command))
	process.Stdout, process.Stderr = log, log
	if i.spec.Command == "" {
		process.Dir = i.dir
		err = unprivileged(process, i.dir)
	}
	if err = cmp.Or(err, process.Start()); err != nil {
		return err
	}
	exited := make(chan struct{})
	i.process, i.exited = process, exited
	go func() {
		_ = process.Wait() // What it printed says more.
		close(exited)
	}()
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err = i.connect(ctx); err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
			continue
		case <-exited:
			err = errors.New("it has exited")
		case <-ctx.Done():
		}
		printed, _ := os.ReadFile(log.Name()) // Then there is only the error.
		return fmt.Errorf("%w; it printed: %s", err, bytes.TrimSpace(printed[max(0, len(printed)-1000):]))
	}
}

// connect succeeds once the server answers.
func (i *instance) connect(ctx context.Context) error {
	if i.protocol.administer != nil && (i.spec.List == "" || i.spec.Reset == "") {
		admin, err := i.protocol.administer(ctx, i.spec, i.address)
		if err == nil {
			i.admin = admin
		}
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", i.address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (i *instance) shell(ctx context.Context, command string) *exec.Cmd {
	_, port, _ := net.SplitHostPort(i.address)           // The scenario's reader has checked it.
	cmd := exec.CommandContext(ctx, "sh", "-c", command) //nolint:gosec // The scenario's author has written it.
	cmd.Dir, cmd.WaitDelay = i.spec.Dir, time.Second
	cmd.Env = append(os.Environ(), "ADDRESS="+i.address, "PORT="+port, "DIR="+i.dir, "SERVER_USER="+i.spec.User)
	ownGroup(cmd)
	return cmd
}

func (i *instance) run(ctx context.Context, command string) (string, error) {
	var problems strings.Builder
	cmd := i.shell(ctx, command)
	cmd.Stderr = &problems
	printed, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%q: %w: %s", command, err, objects.Shorten(strings.TrimSpace(problems.String()), 500))
	}
	return string(printed), err
}

// list returns what exists, sorted.
func (i *instance) list(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	if i.spec.List != "" {
		var printed string
		printed, err = i.run(ctx, i.spec.List)
		names = strings.FieldsFunc(printed, func(c rune) bool { return c == '\n' || c == '\r' })
	} else if i.admin != nil {
		names, err = i.admin.list(ctx)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// reset undoes a run, before which the server held these things.
func (i *instance) reset(ctx context.Context, before []string) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	switch {
	case i.spec.Reset != "":
		_, err := i.run(ctx, i.spec.Reset)
		return err
	case i.process != nil && (!i.protocol.slowToStart || i.spec.List != ""):
		i.stop()
		return nil
	}
	now, err := i.admin.list(ctx)
	slices.Sort(now)
	return cmp.Or(err, i.admin.remove(ctx, slices.DeleteFunc(now, func(name string) bool { return slices.Contains(before, name) })))
}

func (i *instance) stop() {
	if i.admin != nil {
		i.admin.close()
	}
	if i.process != nil {
		endGroup(i.process, i.exited)
	}
	if i.dir != "" {
		_ = os.RemoveAll(i.dir) // A leftover in the temporary folder does no harm.
	}
	*i = instance{spec: i.spec, protocol: i.protocol}
}
