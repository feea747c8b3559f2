package bubble

import (
	cryptorand "crypto/rand"
	"fmt"
	"math/rand"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// This also shows that synctest still accepts a zero testing.T.
func TestRunHasAClockOfItsOwn(t *testing.T) {
	var woke time.Time
	var inside bool
	leaked, err := Run(func(*Bubble) {
		time.Sleep(24 * time.Hour)
		woke, inside = time.Now(), Inside()
	}, Options{})
	if leaked || err != nil || !woke.Equal(objects.Epoch.Add(24*time.Hour)) {
		t.Errorf("leaked %t, error %v, woke at %s", leaked, err, woke)
	}
	if !inside || Inside() {
		t.Errorf("Inside is %t in a bubble and %t outside", inside, Inside())
	}
}

func TestRunSurvivesALeakedGoroutine(t *testing.T) {
	if leaked, err := Run(func(*Bubble) { go func() { select {} }() }, Options{}); !leaked || err != nil {
		t.Errorf("leaked %t, error %v", leaked, err)
	}
}

func TestSeedDecidesChanceOnlyWithinTheRun(t *testing.T) {
	draw := func(seed uint64) (drawn string) {
		if _, err := Run(func(b *Bubble) {
			b.Seed(seed)
			drawn = fmt.Sprint(rand.Int(), uuid.New(), cryptorand.Text())
		}, Options{}); err != nil {
			t.Fatal(err)
		}
		return drawn
	}
	first, after := draw(1), cryptorand.Text()+uuid.NewString()
	if again := draw(1); again != first || cryptorand.Text()+uuid.NewString() == after {
		t.Errorf("seed 1 drew %s and then %s, or chance stayed seeded afterwards", first, again)
	}
	if draw(2) == first {
		t.Error("seeds 1 and 2 draw the same")
	}
}

func TestLongWorkOfOursIsNotTheOperators(t *testing.T) {
	for function, want := range map[string]string{
		"github.com/reconsim/reconsim/internal/play/engine.load": "a limit of the simulator",
		"example.com/shop.Reconcile":                                  "the operator's goroutine at work.go:7",
	} {
		busy := callsite.Goroutine{State: "running", Frames: []callsite.Frame{{Function: function, File: "example.com/work.go", Line: 7}}}
		if got := diagnoseActive([]callsite.Goroutine{busy}, "has computed for long").Diagnosis; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q", function, got)
		}
	}
}
