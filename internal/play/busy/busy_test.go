package busy

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconsim/reconsim/internal/play/scheduler"
)

// A chain of moves, each of which waits for the one before, is what a test's timeout has to cover.
func TestDelaysStayWithinTheBound(t *testing.T) {
	moves := []scheduler.Move{
		{Actor: Test, Action: "update Widget default/a", Class: scheduler.Call},
		{Actor: Test + "/watch:Widget", Action: "deliver MODIFIED Widget default/a", Class: scheduler.Delivery},
		{Actor: Test + "/widget", Action: "reconcile default/a", Class: scheduler.Task},
		{Actor: Test + "/widget", Action: "update Widget/status default/a", Class: scheduler.Call},
	}
	synctest.Test(t, func(t *testing.T) {
		for seed := range int64(3 * len(moods)) {
			m, random := New(seed, true), rand.New(rand.NewPCG(uint64(seed), 0))
			start, held := time.Now(), time.Duration(0)
			for range 1000 {
				move := moves[random.IntN(len(moves))]
				delay := m.Admit(&move)
				time.Sleep(delay + m.Latency(&move))
				if held += delay; held > Burst+time.Since(start)/refill {
					t.Fatalf("seed %d holds moves back for %s of %s", seed, held, time.Since(start))
				}
			}
			if m.Delayed == 0 {
				t.Errorf("seed %d delays nothing", seed)
			}
		}
	})
}
