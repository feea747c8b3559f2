package outcome

import (
	"maps"
	"regexp"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/sim/trace"
)

var (
	word = regexp.MustCompile(`[A-Za-z0-9]+`)
	// serialNumber finds IDs that may also have been sent by coincidence, as a size of 1 is:
	// in the name of a resource, and in a reply.
	serialNumber = regexp.MustCompile(`(?:/|(?i:id)":\s*"?)(\d+)\b`)
)

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// otherIDs returns the words that remotes picked in two runs, or nil if they picked the
// same for the same objects.
func otherIDs(a, b side) map[string]bool {
	ours, theirs := pickedIn(a), pickedIn(b)
	if maps.Equal(ours, theirs) {
		return nil
	}
	maps.Copy(ours, theirs)
	ids := map[string]bool{}
	for id := range ours {
		ids[id] = true
	}
	return ids
}

// pickedIn returns the words with a digit that remotes had in an inventory or in any reply
// before they were sent them, each with the key whose reconcile asked.
func pickedIn(s side) map[string]trace.Ref {
	picked, sent := map[string]trace.Ref{}, map[string]bool{}
	for _, step := range s.trace.Steps[:s.step+1] {
		said := strings.Join(step.Made, " ")
		if step.Kind == trace.Remote {
			for _, w := range word.FindAllString(step.Call.URL+" "+string(step.Call.Request), -1) {
				sent[w] = true
			}
			if _, effect := faults.Read(step.Fault); !effect.Fails() {
				said += " " + objects.Timeless(string(step.Call.Reply))
			}
		}
		pick := func(id string) {
			if _, known := picked[id]; !known {
				picked[id] = trace.Ref{}
				if reconcile := s.trace.ReconcileOf(step); reconcile != nil {
					picked[id] = reconcile.Object
				}
			}
		}
		for _, w := range word.FindAllString(said, -1) {
			if hasDigit(w) && !sent[w] {
				pick(w)
			}
		}
		for _, match := range serialNumber.FindAllStringSubmatch(said, -1) {
			pick(match[1])
		}
	}
	return picked
}

var digestText = regexp.MustCompile(`^(\w+[:-])?[A-Za-z0-9+/_]{6,}=*$`)

// mayBeDigest reports whether a value looks like a hash, which may cover an ID.
func mayBeDigest(value any) bool {
	text, _ := value.(string)
	return hasDigit(text) && digestText.MatchString(text)
}
