package childprocess

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The functions of this file read Linux's /proc. Without it they find no process.

// listGroupMembers returns the /proc directories of the processes of a process group.
func listGroupMembers(groupID int) (directories []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // the process has exited
		}
		// The command name is in parentheses and may contain any character. State, parent and group follow it.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > 2 && fields[0] != "Z" && fields[2] == strconv.Itoa(groupID) {
			directories = append(directories, filepath.Dir(path))
		}
	}
	return directories
}

// A lagDetector finds a thread that has been runnable for a whole sampling interval, whether
// it was computing or waiting for a CPU.
type lagDetector struct {
	groupID     int
	members     []string
	sampleCount int
	// sleepCounts has the voluntary context switches of each thread that was runnable at the last sample.
	sleepCounts map[string]string
}

// detectLag reports whether some thread has not slept since the previous call.
func (d *lagDetector) detectLag() (isLagging bool) {
	const samplesPerScan = 10
	if d.sampleCount%samplesPerScan == 0 {
		d.members = listGroupMembers(d.groupID)
	}
	d.sampleCount++
	sleepCounts := map[string]string{}
	for _, directory := range d.members {
		threads, _ := os.ReadDir(directory + "/task") // empty if the process has exited
		for _, thread := range threads {
			status, _ := os.ReadFile(fmt.Sprintf("%s/task/%s/status", directory, thread.Name()))
			state := findStatusField(string(status), "State")
			if state != "R" && state != "D" {
				continue
			}
			sleepCount := findStatusField(string(status), "voluntary_ctxt_switches")
			sleepCounts[thread.Name()] = sleepCount
			previousCount, wasRunnable := d.sleepCounts[thread.Name()]
			isLagging = isLagging || wasRunnable && previousCount == sleepCount
		}
	}
	d.sleepCounts = sleepCounts
	return isLagging
}

// findStatusField returns the first word of a field of /proc/PID/status.
func findStatusField(status, name string) string {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}
