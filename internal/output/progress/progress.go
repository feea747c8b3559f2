// Package progress tells a person how long work is going: on a terminal in one line that
// it redraws, and elsewhere in a line now and then.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/explain"
)

const (
	redrawEvery = 250 * time.Millisecond
	printEvery  = 10 * time.Second
	eraseLine   = "\r\x1b[K"
)

// Meter shows the lines.
type Meter struct {
	mu sync.Mutex
	w  io.Writer
	// width returns that of the terminal. It is nil for any other writer.
	width func() int
	// built is when a build last showed, and drawn says that a line waits to be replaced.
	built time.Time
	drawn bool
}

// New returns a Meter that writes to w.
func New(w io.Writer) *Meter {
	p := &Meter{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.width = func() int {
			width, _, _ := term.GetSize(int(file.Fd())) // It is 0 if unknown.
			return width
		}
	}
	return p
}

// Follow shows a line until stop is called, and then once more.
func (p *Meter) Follow(line func(elapsed time.Duration) string) (stop func()) {
	return p.follow(line, true)
}

// FollowLine shows a line until stop is called.
func (p *Meter) FollowLine(line func(elapsed time.Duration) string) (stop func()) {
	return p.follow(line, false)
}

// FollowRuns shows how far a count of runs has risen on some task, once that takes a while.
func (p *Meter) FollowRuns(task string, count func() int) (stop func()) {
	const noticeable = 2 * time.Second
	before := count()
	end := p.FollowLine(func(elapsed time.Duration) string {
		if runs := count() - before; runs > 0 && elapsed >= noticeable {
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
func (p *Meter) Say(line string) { p.show(explain.Plain(line), true) }

func (p *Meter) follow(line func(elapsed time.Duration) string, again bool) (stop func()) {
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
func (p *Meter) Building(program string, compiled, total int) {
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
func (p *Meter) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn {
		p.drawn = false
		fmt.Fprint(p.w, eraseLine)
	}
}

// show writes a line. On a terminal the next one replaces it, unless it is to last.
func (p *Meter) show(line string, last bool) {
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
