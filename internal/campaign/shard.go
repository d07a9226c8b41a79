package campaign

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/txnsim/txnsim/internal/search"
)

// MaxShards is the maximum value of Shard.Count.
const MaxShards = 100_000

// Shard is one of Count parts of a campaign. It takes units Index, Index+Count and so on, counted
// from 1: runs, or the blocks of a guided search. Index 0 is the same as Index Count, so shards may be
// numbered from either 0 or 1. The zero Shard is the whole campaign.
type Shard struct{ Index, Count int }

// ParseShard parses "I/N".
func ParseShard(s string) (Shard, error) {
	i, n, _ := strings.Cut(s, "/")
	index, indexErr := strconv.Atoi(i)
	count, countErr := strconv.Atoi(n)
	if indexErr != nil || countErr != nil || index < 0 || index > count || count < 1 || count > MaxShards {
		return Shard{}, fmt.Errorf("expected a shard I/N with I in [0, N] and N in [1, %d], got %q", MaxShards, s)
	}
	return Shard{index, count}, nil
}

// String returns "I/N" with a 1-based I, or "" for the zero Shard.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", FindNextIndex(s, 0)+1, s.Count)
}

// FindNextIndex returns the shard's first index at or after index, both counted from 0.
func FindNextIndex(s Shard, index int) int {
	n := max(s.Count, 1)
	return index + ((s.Index-1-index)%n+n)%n
}

// Runs returns the number of runs with an index below total that s owns in a guided campaign.
func (s Shard) Runs(total int) int {
	count := 0
	for index := FindNextGuidedIndex(s, 0); index < total; {
		end := index + 1
		if index >= stripedRunCount {
			end = index + min(search.BlockSize-index%search.BlockSize, total-index)
		}
		count += end - index
		index = FindNextGuidedIndex(s, end)
	}
	return count
}
