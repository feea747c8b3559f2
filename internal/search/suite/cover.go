package suite

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// profile is a coverage profile of many runs: a mode, and a count for each block. A block
// is a place and its number of statements.
type profile struct {
	mode   string
	counts map[string]int
}

// add takes in the profile of one run, which may be empty.
func (p *profile) add(text string) {
	for line := range strings.Lines(text) {
		at := strings.LastIndex(line, " ")
		block, last := line[:max(at, 0)], strings.TrimSpace(line[at+1:])
		if block == "mode:" {
			p.mode = last
		} else if count, err := strconv.Atoi(last); err == nil {
			p.count(block, count)
		}
	}
}

func (p *profile) count(block string, count int) {
	if p.counts == nil {
		p.counts = map[string]int{}
	}
	if p.counts[block] += count; p.mode == "set" {
		p.counts[block] = min(p.counts[block], 1)
	}
}

// percent returns the share of statements that ran, to one decimal.
func (p *profile) percent() (_ float64, known bool) {
	var all, reached int
	for block, count := range p.counts {
		statements, _ := strconv.Atoi(block[strings.LastIndex(block, " ")+1:]) // Go has written it.
		all, reached = all+statements, reached+statements*min(count, 1)
	}
	return math.Round(1000*float64(reached)/float64(max(all, 1))) / 10, all > 0
}

// WriteCoverage writes one profile for all packages, as go test does. mode is the one that
// was asked for.
func WriteCoverage(w io.Writer, mode string, results []*Result) {
	all := profile{mode: mode}
	for _, r := range results {
		for block, count := range r.profile.counts {
			all.count(block, count)
		}
	}
	fmt.Fprintln(w, "mode:", all.mode)
	for _, block := range slices.Sorted(maps.Keys(all.counts)) {
		fmt.Fprintln(w, block, all.counts[block])
	}
}
