//go:build !unix

// Package cputime reads the processor time that this process has used.
package cputime

import "time"

var started = time.Now()

// Used returns the process's age, an upper bound for the time of one processor.
func Used() time.Duration { return time.Since(started) }

// UsedByChildren returns the same bound, which holds while one child works at a time.
func UsedByChildren() time.Duration { return Used() }
