package hunt

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
)

func TestShardsHaveEverySeedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, runs := rapid.IntRange(1, 40).Draw(t, "count"), rapid.IntRange(1, 300).Draw(t, "runs")
		first := rapid.OneOf(rapid.Int64Min(1), rapid.Int64Min(math.MaxInt64-300)).Draw(t, "first")
		var got, want []int64
		for index := range count {
			shard := Shard{index, count}
			for n := range shard.size(first, runs) {
				got = append(got, shard.seed(first, n))
			}
		}
		for seed := first; seed > 0 && len(want) < runs; seed++ {
			want = append(want, seed)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("the shards have %v, not %v", got, want)
		}
	})
}

func TestAnUnboundedShardEndsAtTheLastSeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, maxShards).Draw(t, "count")
		shard := Shard{rapid.IntRange(0, count-1).Draw(t, "index"), count}
		first := rapid.Int64Range(1, math.MaxInt64-maxShards).Draw(t, "first")
		if last := shard.seed(first, shard.size(first, 0)-1); last < first || math.MaxInt64-last >= int64(count) {
			t.Fatalf("its last seed is %d", last)
		}
		var read Shard
		if err := read.UnmarshalText([]byte(shard.String())); err != nil || read != shard {
			t.Fatalf("%s is read as %s, %v", shard, read, err)
		}
	})
}

func TestBadShards(t *testing.T) {
	for text, want := range map[string]string{
		"": "written I/N", "1": "written I/N", "a/b": "written I/N", "1/2/3": "written I/N",
		"0/0": "from 1 to", "0/100001": "from 1 to", "4/4": "from 0 to 3", "-1/4": "from 0 to 3",
	} {
		if err := new(Shard).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSketchEstimatesDistinctStates(t *testing.T) {
	for _, distinct := range []uint64{0, 1, 50, 5_000, 500_000} {
		a, b := newSketch(), newSketch()
		for state := range distinct {
			if a.insert([]uint64{state / 2, state / 2}); state >= distinct/4 {
				b.insert([]uint64{state})
			}
		}
		a.join(b)
		if got := a.estimate(); math.Abs(float64(got)-float64(distinct)) > 0.05*float64(distinct) {
			t.Errorf("%d states are estimated as %d", distinct, got)
		}
	}
}
