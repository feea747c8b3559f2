package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// Supervised is set beside Variable, which alone may be a user's slip for RECONSIM_WORKERS.
const Supervised = "RECONSIM_SUPERVISED"

// Command says how to start a worker.
type Command struct {
	Path string
	Args []string
	Dir  string
	// ID is the value of Variable.
	ID string
	// Env is added to the supervisor's own environment.
	Env map[string]string
}

// child is one running worker.
type child struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
	// messages is closed when the process has ended.
	messages chan message
	output   tail
}

// exitGrace is how long a worker has to write its coverage data and go.
const exitGrace = 10 * time.Second

func (c Command) start() (*child, error) {
	cmd := exec.Command(c.Path, c.Args...)
	cmd.Dir, cmd.WaitDelay = c.Dir, time.Second
	cmd.Env = append(os.Environ(), Variable+"="+c.ID, Supervised+"=1", "GOTRACEBACK=single",
		"GORACE="+os.Getenv("GORACE")+" halt_on_error=1 atexit_sleep_ms=0") // A race would otherwise go unheard.
	if os.Getenv("GOMAXPROCS") == "" {
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1") // One thread is the fastest way through a bubble.
	}
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	started := &child{cmd: cmd, messages: make(chan message, 16)}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	started.stdin, cmd.Stderr = stdin, &started.output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go started.listen(stdout)
	return started, nil
}

func (c *child) listen(stdout io.Reader) {
	defer close(c.messages)
	for reader := bufio.NewReaderSize(stdout, 1<<16); ; {
		line, err := reader.ReadBytes('\n')
		printed, encoded, marked := bytes.Cut(line, []byte(mark))
		_, _ = c.output.Write(printed) // It never fails.
		var m message
		if marked && json.Unmarshal(encoded, &m) == nil {
			c.messages <- m
		}
		if err != nil {
			_ = c.cmd.Wait() // The exit status is in ProcessState.
			return
		}
	}
}

// stop ends the worker, gently at first, and waits until it has gone.
func (c *child) stop(grace time.Duration) {
	_ = c.stdin.Close() // It may have ended already.
	timer := time.AfterFunc(grace, func() { _ = c.cmd.Process.Kill() })
	defer timer.Stop()
	for range c.messages {
	}
}

// tail keeps the end of what a worker prints.
type tail struct {
	mu   sync.Mutex
	text []byte
}

const tailSize = 1 << 20

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, p...); len(t.text) > 2*tailSize {
		t.text = bytes.Clone(t.text[len(t.text)-tailSize:])
	}
	return len(p), nil
}

// take returns what has been printed since it was last called.
func (t *tail) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	t.text = t.text[:0]
	return text
}
