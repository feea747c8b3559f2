package explain

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// Steps writes a run's steps up to one of them, each on a line, with the phases
// and the operators' logs between them.
func Steps(w io.Writer, t *trace.Trace, last int) {
	effects := Effects(t)
	var phase trace.Phase
	for _, s := range t.Steps[:min(last, t.Last())+1] {
		if s.Phase != phase {
			phase = s.Phase
			fmt.Fprintf(w, "-- %s\n", phase)
		}
		fmt.Fprintf(w, "%5d %9s  %s  %s\n", s.Index, s.At.Round(time.Millisecond), Plain(s.Actor), Plain(sentence(s, effects[s.Index], 400)))
		for _, line := range s.Logs {
			fmt.Fprintf(w, "%17s log: %s\n", "", Plain(line))
		}
	}
}

// sentence tells what a step did and how it ended.
func sentence(s *trace.Step, effect string, limit int) string {
	text := s.Action
	if s.Site != "" {
		text += " (" + s.Site + ")"
	}
	if s.Fault != "" {
		text += " [fault: " + s.Fault + "]"
	}
	if effect != "" {
		text += " -> " + objects.Shorten(effect, limit)
	}
	if s.Error != "" {
		text += " => " + objects.Shorten(s.Error, limit)
	}
	return text
}

func writeStory(w io.Writer, beats []*beat) {
	for _, b := range beats {
		text := sentence(b.step, b.effect, 110)
		if b.repeats > 0 {
			text += fmt.Sprintf(" [%d times in %s]", b.repeats+1, roughly(b.last.At-b.step.At))
		}
		fmt.Fprintf(w, "  %5d  %s: %s\n", b.step.Index, Plain(b.step.Actor), Plain(text))
	}
}

func roughly(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	case d >= time.Second:
		return d.Round(time.Second).String()
	default:
		return d.Round(time.Millisecond).String()
	}
}

// Plain keeps an operator's text from breaking a line or steering a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
