package sim

import (
	"slices"
	"testing"
	"time"
)

func TestDiskDurabilityByFaultKind(t *testing.T) {
	written := []int{0, 1, 2, 3, 4}
	for _, c := range []struct {
		name    string
		kind    FaultKind
		at      time.Duration
		lengths []int // every valid length of the file after the fault
	}{
		{"a crash keeps the page cache", Crash, 0, []int{5}},
		{"a restart keeps the page cache", Restart, 0, []int{5}},
		{"a power loss truncates the unflushed suffix at any index", PowerLoss, 0, []int{2, 3, 4, 5}},
		{"writeback flushes the page cache", PowerLoss, writebackInterval + 1, []int{5}},
		{"a wipe keeps nothing", Wipe, writebackInterval + 1, []int{0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var lengths []int
			forEachSeed(t, 40, func(seed uint64) {
				w := newWorld(t, seed)
				file := NewFile[int](&addHost(w, "n", Server).Disk)
				for _, v := range written {
					file.Append(v)
					if v == 1 {
						file.Sync()
					}
				}
				injectFaults(t, w, Fault{Kind: c.kind, Target: "n", At: c.at, For: second})
				w.RunUntil(time.Minute)
				lengths = append(lengths, len(file.Entries()))
				expectElements(t, "retained entries followed by lost entries", slices.Concat(file.Entries(), file.TakeLost()), written...)
				expectElements(t, "a second TakeLost", file.TakeLost())
			})
			slices.Sort(lengths)
			expectElements(t, "lengths", slices.Compact(lengths), c.lengths...)
		})
	}
}

func TestTruncationPreservesEarlierSlices(t *testing.T) {
	file := NewFile[int](&addHost(newWorld(t, 1), "n", Server).Disk)
	for v := range 3 {
		file.Append(v)
	}
	file.Sync()
	view := file.Entries()
	file.Truncate(1)
	file.Append(9)
	expectElements(t, "the earlier view", view, 0, 1, 2)
	expectElements(t, "the file", file.Entries(), 0, 9)
	from, to := file.getUnsyncedRange()
	expectElements(t, "the unflushed range", []int{from, to}, 1, 2)
}
