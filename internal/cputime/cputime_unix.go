//go:build unix

// Package cputime reads the processor time that this process has used.
package cputime

import (
	"syscall"
	"time"
)

// Used returns the process's user and system time.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
