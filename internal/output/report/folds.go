package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// shortestFold is the number of steps from which a fold saves more than it hides.
const shortestFold = 6

// fold is a stretch of steps, From and To included, that only repeat earlier ones.
type fold struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Typical is the step that recurs most, and Rounds how often it does.
	Typical int `json:"typical"`
	Rounds  int `json:"rounds"`
}

var digits = regexp.MustCompile(`[0-9]+`)

// signatures returns a text for each step that is the same for every round of a
// loop: it leaves out generated names, and the times and counters in a result.
func (b *builder) signatures() []string {
	var pairs []string
	for _, c := range b.trace.Changes {
		if c.Old == nil && c.New.GetGenerateName() != "" {
			pairs = append(pairs, c.New.GetName(), c.New.GetGenerateName())
		}
	}
	stable := strings.NewReplacer(pairs...)
	signatures := make([]string, len(b.Steps))
	for i, s := range b.Steps {
		result := digits.ReplaceAllString(objects.Timeless(stable.Replace(s.Error+"\n"+s.Effect)), "0")
		signatures[i] = strings.Join([]string{s.Actor, stable.Replace(s.Action), s.Site, result}, "\n")
	}
	return signatures
}

// addFolds folds what has happened before since the user last acted. Evidence and
// faults stay in sight.
func (b *builder) addFolds() {
	signatures, seen := b.signatures(), map[string]bool{}
	b.Folds = []fold{}
	from, first := 0, map[string]int{}
	for i, s := range b.trace.Steps {
		if b.Steps[i].Like = first[signatures[i]]; b.Steps[i].Like == 0 {
			first[signatures[i]] = i
		}
		if s.Role == trace.User {
			clear(seen)
		}
		_, evidence := slices.BinarySearch(b.Evidence, i)
		if !seen[signatures[i]] || evidence || s.Fault != "" || s.Phase != b.Steps[max(i-1, 0)].Phase {
			b.fold(from, i-1, signatures)
			from = i + 1
		}
		seen[signatures[i]] = true
	}
	b.fold(from, b.trace.Last(), signatures)
}

func (b *builder) fold(from, to int, signatures []string) {
	if to-from+1 < shortestFold {
		return
	}
	counts := map[string]int{}
	for _, signature := range signatures[from : to+1] {
		counts[signature]++
	}
	f, best := fold{From: from, To: to}, 0
	for i := from; i <= to; i++ {
		// What a loop achieves or fails at says more than the steps around it.
		s, weight := b.Steps[i], counts[signatures[i]]
		switch {
		case s.Effect != "" || (s.Error != "" && s.Kind == trace.Request):
			weight *= 8
		case s.Error != "":
			weight *= 4
		case s.Kind != trace.Delivery:
			weight *= 2
		}
		if weight > best {
			best, f.Typical, f.Rounds = weight, i, counts[signatures[i]]
		}
	}
	if f.Rounds > 1 {
		b.Folds = append(b.Folds, f)
	}
}
