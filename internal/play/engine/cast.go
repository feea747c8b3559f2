package engine

import (
	"sync"
	"time"

	"github.com/reconsim/reconsim/scenarios"
)

// cast counts the actors who act alongside the user.
type cast struct {
	*stage

	mu sync.Mutex
	// playing counts those that have steps left, and acting those of them that do not await anything.
	acting, playing int
}

func (c *cast) count(acting, playing int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.acting += acting
	c.playing += playing
	c.scheduler.Poke()
}

func (c *cast) counts() (acting, playing int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.acting, c.playing
}

func (a *actor) startOutsider(step scenarios.Step) {
	a.run.cast.count(1, 1)
	go func() {
		defer a.run.cast.count(-1, -1)
		// Let the user reach the next step first, or the two would race for the seed's numbers.
		time.Sleep(time.Nanosecond)
		(&actor{run: a.run, name: step.Actor, outsider: true}).playSteps(step.Steps)
	}()
}

func (a *actor) awaitOutsiders() {
	a.run.scheduler.Await(func(time.Time) (bool, time.Time) {
		_, playing := a.run.cast.counts()
		return playing == 0, time.Time{}
	})
}
