package hunt

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
)

const (
	redrawEvery = 250 * time.Millisecond
	printEvery  = 10 * time.Second
	eraseLine   = "\r\x1b[K"
)

// Progress tells a person how a hunt is going: on a terminal in one line that it
// redraws, and elsewhere in a line now and then.
type Progress struct {
	mu sync.Mutex
	w  io.Writer
	// width returns that of the terminal. It is nil for any other writer.
	width func() int
	// built is when a build last showed, and drawn says that a line waits to be replaced.
	built time.Time
	drawn bool
}

// NewProgress returns a Progress that writes to w.
func NewProgress(w io.Writer) *Progress {
	p := &Progress{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.width = func() int {
			width, _, _ := term.GetSize(int(file.Fd())) // It is 0 if unknown.
			return width
		}
	}
	return p
}

// Follow shows the status until stop is called, and then once more.
func (p *Progress) Follow(status func() Status) (stop func()) {
	return p.follow(func(elapsed time.Duration) string { return status().line(elapsed) }, true)
}

// FollowLine shows a line until stop is called.
func (p *Progress) FollowLine(line func(elapsed time.Duration) string) (stop func()) {
	return p.follow(line, false)
}

// FollowPool shows how many runs a pool has made on some task, once that takes a while.
func (p *Progress) FollowPool(task string, pool *search.Pool) (stop func()) {
	const noticeable = 2 * time.Second
	before := pool.Jobs()
	end := p.FollowLine(func(elapsed time.Duration) string {
		if runs := pool.Jobs() - before; runs > 0 && elapsed >= noticeable {
			return explain.Plain(fmt.Sprintf("%s: %s, %s", elapsed.Round(time.Second), task, explain.Count(runs, "run")))
		}
		return "" // A build may be showing its own line.
	})
	return func() {
		end()
		p.Clear()
	}
}

// Say shows a line that lasts.
func (p *Progress) Say(line string) { p.show(explain.Plain(line), true) }

func (p *Progress) follow(line func(elapsed time.Duration) string, again bool) (stop func()) {
	start, period := time.Now(), printEvery
	if p.width != nil {
		period = redrawEvery
	}
	done := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-ticks:
				if text := line(time.Since(start)); text != "" {
					p.show(text, false)
				}
			case <-done:
				if again {
					p.show(line(time.Since(start)), true)
				}
				return
			}
		}
	})
	return func() {
		close(done)
		following.Wait()
	}
}

// Building shows how far the build of a program is. Packages that Go's cache has are
// not compiled, so it may end well before the total.
func (p *Progress) Building(program string, compiled, total int) {
	period := printEvery
	if p.width != nil {
		period = redrawEvery
	}
	if time.Since(p.built) >= period || compiled == 1 {
		p.built = time.Now()
		p.show(explain.Plain(fmt.Sprintf("building %s: %d of at most %d packages", program, min(compiled, total), total)), false)
	}
}

// Clear removes the line that a terminal still shows.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn {
		p.drawn = false
		fmt.Fprint(p.w, eraseLine)
	}
}

// Found announces a new finding.
func (p *Progress) Found(scenario string, f Finding) {
	line := fmt.Sprintf("found in %s at seed %d: %s", scenario, f.Seed, f.Property)
	if f.Expected {
		line += ", as expected"
	}
	if f.Replay != "" {
		line += "; saved as " + f.Replay
	}
	p.Say(line)
}

// show writes a line. On a terminal the next one replaces it, unless it is to last.
func (p *Progress) show(line string, last bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.drawn = p.width != nil && !last; {
	case p.width == nil:
		fmt.Fprintln(p.w, line)
	case last:
		fmt.Fprintln(p.w, eraseLine+line)
	default:
		if width := p.width(); width > len("...")+1 {
			line = objects.Shorten(line, width-1) // A line that wraps cannot be erased.
		}
		fmt.Fprint(p.w, eraseLine+line)
	}
}

func (s Status) line(elapsed time.Duration) string {
	line := fmt.Sprintf("%s: %s (%.0f/s), about %d states, %s", elapsed.Round(time.Second), explain.Count(s.Runs, "run"),
		float64(s.Runs)/max(elapsed, time.Millisecond).Seconds(), s.States, explain.Count(s.Findings, "finding"))
	if s.Unjudged > 0 {
		line += fmt.Sprintf(", %d with no verdict", s.Unjudged)
	}
	return line
}
