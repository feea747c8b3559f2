package hunt

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// maxShards is the most completions that a Kubernetes Indexed Job can run at once.
const maxShards = 100_000

// Shard is one of Count machines. It takes every Count-th seed, starting with the
// Index-th, so shards need not agree on how far a hunt will get.
type Shard struct{ Index, Count int }

// Whole is the only shard of a hunt on one machine.
var Whole = Shard{0, 1}

// String returns "I/N".
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// MarshalText returns "I/N".
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads "I/N".
func (s *Shard) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, errIndex := strconv.Atoi(before)
	count, errCount := strconv.Atoi(after)
	switch {
	case errIndex != nil || errCount != nil:
		return fmt.Errorf("a shard is written I/N, such as 0/4, not %q", text)
	case count < 1 || count > maxShards:
		return fmt.Errorf("the number of shards must be from 1 to %d, not %d", maxShards, count)
	case index < 0 || index >= count:
		return fmt.Errorf("there is no shard %d of %d: they are numbered from 0 to %d", index, count, count-1)
	}
	*s = Shard{index, count}
	return nil
}

// size returns how many seeds are the shard's, of those that start at first. runs
// bounds the seeds of all shards together, or is 0.
func (s Shard) size(first int64, runs int) int64 {
	all := math.MaxInt64 - first + 1
	if runs > 0 {
		all = min(all, int64(runs))
	}
	if all <= int64(s.Index) {
		return 0
	}
	return (all-int64(s.Index)-1)/int64(s.Count) + 1
}

// seed returns the shard's nth seed, counting from 0.
func (s Shard) seed(first, n int64) int64 { return first + int64(s.Index) + n*int64(s.Count) }
