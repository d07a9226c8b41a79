//go:build unix

// Package cputime measures CPU time, which depends less on machine load than wall time does.
package cputime

import (
	"syscall"
	"time"
)

// ReadTotal returns the user and system time of this process, including garbage collection.
func ReadTotal() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
