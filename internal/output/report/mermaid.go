package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// maxDiagramSteps keeps a diagram readable, and within what Mermaid agrees to draw.
	maxDiagramSteps = 30
	lineLength      = 48
	server          = "api"
)

// Mermaid writes a finding's key steps as a sequence diagram in a Markdown code block.
func Mermaid(w io.Writer, f *search.Finding) error {
	d := diagram{timeline: timelineOf(f), used: map[int]bool{}}
	if d.timeline != nil {
		d.addSteps()
	}
	var out strings.Builder
	out.WriteString("```mermaid\nsequenceDiagram\n")
	parties := d.declare(&out)
	out.WriteString(d.body.String())
	if v := f.Violation; v.Property != "" {
		fmt.Fprintf(&out, "  Note over %s: %s\n", parties, label(v.Property+": "+v.Message, 500, 2*lineLength))
	}
	out.WriteString("```\n")
	_, err := io.WriteString(w, out.String())
	return err
}

type diagram struct {
	*timeline
	body strings.Builder
	used map[int]bool
	// waiting has the failed calls whose replies come after the webhooks that they call.
	waiting []reply
}

type reply struct {
	step int
	line string
}

// declare writes the participants, with the API server after the first, and returns
// the range that covers them all.
func (d *diagram) declare(out *strings.Builder) string {
	var ids []string
	declare := func(id, name string) {
		fmt.Fprintf(out, "  participant %s as %s\n", id, label(name, lineLength, lineLength))
		ids = append(ids, id)
	}
	if d.used[0] {
		declare(d.party(0), d.Lanes[0].Name)
	}
	declare(server, "API server")
	for i := 1; d.timeline != nil && i < len(d.Lanes); i++ {
		if d.used[i] {
			declare(d.party(i), d.Lanes[i].Name)
		}
	}
	return strings.Join(slices.Compact([]string{ids[0], ids[len(ids)-1]}), ",")
}

func (d *diagram) party(lane int) string {
	d.used[lane] = true
	return fmt.Sprintf("p%d", lane)
}

// chosen returns the steps to draw: the evidence, then the faults and the user's
// steps, then the key steps nearest to the focus. A fold stands as its first step.
func (d *diagram) chosen(folds map[int]fold) []int {
	var steps []int
	for i := 1; i < len(d.Steps); i++ {
		s := d.Steps[i]
		if f, folded := folds[i]; folded {
			if d.Steps[f.Typical].Key {
				steps = append(steps, i)
			}
			i = f.To
		} else if s.Key && (s.Kind != trace.Reconcile || s.Stale != "" || s.End == 0 || s.Panic) {
			steps = append(steps, i)
		}
	}
	rank := func(i int) int {
		switch s := d.Steps[i]; {
		case slices.Contains(d.Evidence, i):
			return 0
		case s.Fault != "" || d.Lanes[s.Lane].Role == "user":
			return 1
		default:
			return 2 + max(i-d.Focus, d.Focus-i)
		}
	}
	slices.SortStableFunc(steps, func(a, b int) int { return rank(a) - rank(b) })
	return slices.Sorted(slices.Values(steps[:min(len(steps), maxDiagramSteps)]))
}

func (d *diagram) addSteps() {
	folds := map[int]fold{}
	for _, f := range d.Folds {
		folds[f.From] = f
	}
	chosen := d.chosen(folds)
	for n, i := range chosen {
		next := 0
		if n+1 < len(chosen) {
			next = chosen[n+1]
		}
		if f, folded := folds[i]; folded {
			d.answer(0)
			s := d.Steps[f.Typical]
			d.note(s.Lane, fmt.Sprintf("%d to %d: %s, %d more times", f.From, f.To, s.Action, f.Rounds))
		} else if slices.Contains(d.Evidence, i) {
			d.body.WriteString("  rect rgba(255, 170, 0, 0.15)\n")
			d.addStep(i)
			d.answer(next)
			d.body.WriteString("  end\n")
		} else {
			d.addStep(i)
			d.answer(next)
		}
	}
}

// answer writes the waiting replies, but for those of the calls that the next step serves.
func (d *diagram) answer(next int) {
	for len(d.waiting) > 0 {
		last := d.waiting[len(d.waiting)-1]
		if s := d.Steps[next]; (s.Kind == trace.Webhook && s.Cause == last.step) || s.Within == last.step {
			return
		}
		d.body.WriteString(last.line)
		d.waiting = d.waiting[:len(d.waiting)-1]
	}
}

func (d *diagram) addStep(i int) {
	s := d.Steps[i]
	own, text := d.party(s.Lane), fmt.Sprintf("%d. %s", i, s.Action)
	from, to := own, server
	switch {
	case s.Kind == trace.Remote:
		to = d.party(s.Remote)
	case s.Kind == trace.Delivery, s.Kind == trace.Webhook:
		from, to = server, own
	case s.Call == nil && s.Changes == nil && s.Kind != trace.Request:
		to = ""
	}
	if to == "" {
		d.note(s.Lane, strings.TrimSuffix(text+": "+cmp.Or(s.Error, s.Stale), ": "))
	} else {
		message := label(text, 120, lineLength)
		if effect := cmp.Or(s.Effect, s.Attempt); effect != "" {
			message += "<br/>" + label("("+objects.Shorten(effect, 120)+")", 122, lineLength)
		}
		if s.Stale != "" {
			message += "<br/>" + label(s.Stale, 120, lineLength)
		}
		fmt.Fprintf(&d.body, "  %s->>%s: %s\n", from, to, message)
	}
	if s.Fault != "" {
		d.note(s.Lane, "fault: "+s.Fault)
	}
	if s.Error != "" && to != "" {
		d.waiting = append(d.waiting, reply{i, fmt.Sprintf("  %s--x%s: %s\n", to, from, label(s.Error, 160, lineLength))})
	}
}

func (d *diagram) note(lane int, text string) {
	fmt.Fprintf(&d.body, "  Note over %s: %s\n", d.party(lane), label(text, 240, lineLength))
}

// label shortens and wraps a text, and spells as a character code whatever Mermaid,
// Markdown or HTML could take for syntax.
func label(text string, limit, width int) string {
	var out strings.Builder
	column := 0
	var words [][]rune
	for _, word := range strings.Fields(objects.Shorten(text, limit)) {
		words = slices.AppendSeq(words, slices.Chunk([]rune(word), width+width/3))
	}
	for _, word := range words {
		if column > 0 && column+len(word) >= width {
			out.WriteString("<br/>")
			column = 0
		} else if column > 0 {
			out.WriteByte(' ')
		}
		column += len(word) + 1
		for _, r := range word {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("./,-()@='", r) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return out.String()
}
