package scheduler

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/scenarios"
)

// play has each actor make so many moves, one after the other, and returns the
// order of their release. The actors arrive by goroutines that race.
func play(cfg Config, moves map[string]int) (order []string, s *Scheduler) {
	cfg.Budget, cfg.Idle = 1000, synctest.Wait
	s = New(cfg)
	var actors sync.WaitGroup
	for actor, count := range moves {
		actors.Go(func() {
			for i := range count {
				released := make(chan struct{})
				m := &Move{Actor: actor, Action: fmt.Sprint(i % 2), Class: Call, Exposure: Exposure{faults.APICall, 1}}
				if actor == "watch" {
					m.Class = Delivery
				}
				m.Release = func(strike Strike) {
					order = append(order, strings.TrimSpace(actor+m.Action+" "+strike.String()))
					close(released)
				}
				s.Offer(m)
				<-released
			}
		})
	}
	done := make(chan struct{})
	go func() {
		actors.Wait()
		close(done)
	}()
	if err := s.Run(done); err != nil {
		order = append(order, err.Error())
	}
	return order, s
}

func TestDirectedRuns(t *testing.T) {
	move := func(actor string, nth int) *scenarios.Move { return &scenarios.Move{Actor: actor, Nth: nth} }
	for want, script := range map[string][]scenarios.Departure{
		"watch0,a0,b0,a1,b1":                 nil,
		"watch0,b0,a0,b1,a1":                 {{Hold: move("a", 1), Until: move("b", 1)}},
		"watch0,b0,b1,a0,a1":                 {{Hold: move("a", 1)}},
		"a0,b0,a1,b1,watch0":                 {{Hold: move("w*", 1), For: time.Second}},
		"watch0,a0,b0,b1,a1":                 {{Hold: move("a", 2), Until: move("nobody", 1)}},
		"watch0,a0,b0,a1,b1 api-error reset": {{Fault: scenarios.APIError, As: scenarios.Reset, At: *move("b", 2)}},
	} {
		synctest.Test(t, func(t *testing.T) {
			if order, _ := play(Config{Directed: true, Script: script}, map[string]int{"a": 2, "b": 2, "watch": 1}); strings.Join(order, ",") != want {
				t.Errorf("%v gives %v, want %s", script, order, want)
			}
		})
	}
}

func TestASeededRunRepeatsAndCanBeToldAsDepartures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seeded := Config{Seed: rapid.Int64().Draw(t, "seed"), Faults: scenarios.AllFaults()}
		moves := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c", "watch"}), rapid.IntRange(1, 12)).Draw(t, "moves")
		rapid.SyncTest(t, func(t *rapid.T) {
			first, s := play(seeded, moves)
			if again, _ := play(seeded, moves); !slices.Equal(first, again) {
				t.Fatalf("%v, then %v", first, again)
			}
			if told, _ := play(Config{Seed: seeded.Seed, Directed: true, Script: s.Departures()}, moves); !slices.Equal(first, told) {
				t.Fatalf("%v, but its departures give %v: %v", first, told, s.Departures())
			}
		})
	})
}

// Uniform choices leave one of two actors twenty moves behind once in a million runs.
func TestPrioritiesLetOneActorFallFarBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		starved, mixed := 0, 0
		for seed := range int64(100) {
			order, _ := play(Config{Seed: seed}, map[string]int{"a": 20, "b": 20})
			if slices.Index(order, "b0") == 20 {
				starved++
			} else if slices.Index(order, "b1") < 8 && slices.Index(order, "a1") < 8 {
				mixed++
			}
		}
		if starved == 0 || mixed == 0 {
			t.Errorf("b fell behind in %d runs, and kept pace in %d", starved, mixed)
		}
	})
}

func TestMatches(t *testing.T) {
	for pattern, want := range map[string]bool{"": true, "*": true, "get Pod a/b": true, "get*": true, "*a/b": true, "g*P*b": true, "get": false, "*Pod": false, "x*": false} {
		if got := Matches(pattern, "get Pod a/b"); got != want {
			t.Errorf("%q: got %t", pattern, got)
		}
	}
	if Matches(strings.Repeat("*a", 40)+"b", strings.Repeat("a", 200)) {
		t.Error("a pattern of many stars matches a text without its last letter")
	}
}
