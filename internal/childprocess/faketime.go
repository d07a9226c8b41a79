package childprocess

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// faketimePathVariable names the environment variable that overrides the search for libfaketime.
const faketimePathVariable = "TXNSIM_LIBFAKETIME"

// findFaketime returns the path of libfaketime, or the reason why it is unavailable.
func findFaketime() (path, reason string) {
	if runtime.GOOS != "linux" {
		return "", "libfaketime requires GOOS=linux, got " + runtime.GOOS
	}
	patterns := []string{"/usr/lib/*/faketime/libfaketime.so.1", "/usr/lib*/faketime/libfaketime.so.1", "/usr/local/lib/faketime/libfaketime.so.1"}
	if override := os.Getenv(faketimePathVariable); override != "" {
		patterns = []string{override}
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // a malformed pattern has no match
		if len(matches) > 0 {
			return matches[0], ""
		}
	}
	return "", "libfaketime was not found at " + strings.Join(patterns, " or ")
}

// buildFaketimeEnvironment returns the variables that multiply a process's clock rate by speed.
// elapsed is the real time since the run began, so that the clocks of all instances agree.
func buildFaketimeEnvironment(libraries string, speed float64, elapsed time.Duration) []string {
	return []string{
		"LD_PRELOAD=" + strings.TrimSpace(libraries+" "+os.Getenv("LD_PRELOAD")),
		fmt.Sprintf("FAKETIME=+%d x%g", int64(elapsed.Seconds()*(speed-1)), speed),
		"FAKETIME_DONT_FAKE_MONOTONIC=0",
		"FAKETIME_FORCE_MONOTONIC_FIX=1",   // or a timed wait on the monotonic clock lasts too long
		"FAKETIME_CACHE_DURATION=31536000", // parsing FAKETIME again is not thread-safe
		"NO_FAKE_STAT=1",
	}
}

// findUnacceleratedProcess returns the reason why libfaketime has no effect on some process of a group, or "".
func findUnacceleratedProcess(groupID int, hasShim bool) string {
	for _, directory := range listGroupMembers(groupID) {
		executable, err := os.Readlink(directory + "/exe")
		if err != nil {
			continue // the process has exited
		}
		_, err = buildinfo.ReadFile(directory + "/exe")
		if err == nil {
			return filepath.Base(executable) + " is a Go program, which ignores libfaketime"
		}
		mappings, _ := os.ReadFile(directory + "/maps")
		// A process that is still being loaded has not mapped the C library either.
		isStatic := !bytes.Contains(mappings, []byte("/ld-"))
		if len(mappings) > 0 && !bytes.Contains(mappings, []byte("faketime")) && (isStatic || bytes.Contains(mappings, []byte("/libc"))) {
			return filepath.Base(executable) + " has not loaded libfaketime"
		}
		needsShim := bytes.Contains(mappings, []byte("rdkafka")) || bytes.Contains(mappings, []byte("python"))
		if needsShim && !hasShim {
			return "librdkafka and Python need a C compiler (cc) to run under libfaketime"
		}
	}
	return ""
}

// removeFaketimeFiles removes the shared memory that libfaketime leaks when the process pid is killed.
func removeFaketimeFiles(pid int) {
	for _, format := range []string{"/dev/shm/faketime_shm_%d", "/dev/shm/sem.faketime_sem_%d"} {
		_ = os.Remove(fmt.Sprintf(format, pid)) // absent after a clean exit, and without libfaketime
	}
}
