//go:build unix

// Package cputime reads the processor time that this process has used.
package cputime

import (
	"syscall"
	"time"
)

// Used returns the process's user and system time.
func Used() time.Duration { return used(syscall.RUSAGE_SELF) }

// UsedByChildren returns that of the child processes that have ended.
func UsedByChildren() time.Duration { return used(syscall.RUSAGE_CHILDREN) }

func used(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // Fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
