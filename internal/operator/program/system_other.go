//go:build !unix

package program

import (
	"errors"
	"io"
	"os"
)

// Package build makes no program for this system, so none of this is reached.

type pipes struct {
	io.ReadWriter
	waiting func()
	pid     int
}

func (*pipes) close() {}

func spawn(string, []string, []string, string, *os.File) (*os.Process, *pipes, error) {
	return nil, nil, errors.ErrUnsupported
}

func quit(int)      {}
func killGroup(int) {}
