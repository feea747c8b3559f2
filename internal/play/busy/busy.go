// Package busy paces a run of a test suite as a busy machine would. A suite's timeouts are
// a second or a few, so the delays of a scenario's run would fail sound tests. These are
// bounded: in any stretch of a spec, something is held back for at most Burst and a fifth
// of that stretch.
package busy

import (
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/scheduler"
)

const (
	// Test is the actor of what a test binary does outside any reconcile, webhook or informer.
	Test = "test"
	// Server is the actor of the start of one of its servers, such as that of its webhooks.
	Server = Test + "/server"
	// Reply starts the action of the reply to a write. The write's action follows.
	Reply = "the reply to "
)

// Burst is the longest delay, and refill says how slowly the allowance for more comes back.
const Burst, refill = 300 * time.Millisecond, 5

// party is a set of those whose moves can be delayed.
type party int

const (
	caches party = 1 << iota
	controllers
	tests
	// writers are controllers that are about to change an object. A write of the test's to
	// that object waits for them, so that theirs lands between its read and its write.
	writers
	everyone = caches | controllers | tests
)

// mood is how one spec is treated in one run: so many of a party's moves in a hundred are
// delayed, each by up to so many milliseconds.
type mood struct {
	slow             party
	percent, longest uint64
}

// Each spec goes through the moods as the seed counts up. Their number is prime, so that
// it also does in any one shard.
var moods = [...]mood{
	{caches, 100, 300}, {writers, 100, 100}, {everyone, 50, 25}, {controllers, 100, 150},
	{writers, 100, 300}, {caches, 100, 40}, {tests, 100, 25}, {everyone, 15, 100},
	{writers, 40, 300}, {caches, 40, 300}, {everyone, 100, 5}, {controllers, 30, 300},
	{writers, 100, 25}, {tests, 30, 150}, {caches, 15, 300}, {everyone, 4, 300}, {writers, 15, 300},
}

// Machine is a scheduler.Pace. Only the scheduler's goroutine uses it.
type Machine struct {
	// Delayed counts the moves that it has held back.
	Delayed int

	seed   uint64
	delays bool
	// A delay follows from the seed, the spec and the move's place among its like there.
	// So a spec that runs alone has much the same delays as it has in the suite.
	spec   uint64
	mood   mood
	counts map[uint64]uint64
	// allowance is what may still be spent, as of a time. Until stalled it has been paid for.
	allowance   time.Duration
	at, stalled time.Time
	// contested says until when a writer is held back from an object.
	contested map[string]time.Time
}

// New returns the machine of a seed. Without delays it only says how long moves take.
func New(seed int64, delays bool) *Machine {
	m := &Machine{seed: uint64(seed), delays: delays, counts: map[uint64]uint64{}, contested: map[string]time.Time{}}
	m.Begin("", true)
	return m
}

// Start returns where in a second the run starts, since timestamps have whole seconds.
func (m *Machine) Start() time.Duration {
	return time.Duration(min(m.seed, 1)*objects.Mix(m.seed, 0)%1000) * time.Millisecond
}

// Begin starts a spec. One that runs alone has a fresh allowance.
func (m *Machine) Begin(spec string, alone bool) {
	name := objects.Hash(spec)
	m.spec, m.mood = objects.Mix(m.seed, name), moods[(m.seed+name>>1)%uint64(len(moods))]
	clear(m.contested)
	if clear(m.counts); alone {
		m.allowance = Burst
	}
}

// Admit implements scheduler.Pace. It also keeps faults from the test's own calls, which
// nobody expects to retry.
func (m *Machine) Admit(move *scheduler.Move) time.Duration {
	if move.Actor == Test {
		move.Exposure = scheduler.Exposure{}
	}
	if !m.delays {
		return 0
	}
	delay := m.draw(move)
	if delay > 0 {
		m.Delayed++
	}
	return delay
}

func (m *Machine) draw(move *scheduler.Move) time.Duration {
	now, who := time.Now(), partyOf(move)
	m.allowance, m.at = min(Burst, m.allowance+min(now.Sub(m.at), refill*Burst)/refill), now
	paid := max(m.stalled.Sub(now), 0)
	verb, object, _ := strings.Cut(strings.TrimPrefix(move.Action, Reply), " ")
	kind, key, _ := strings.Cut(object, " ")
	whole, _, _ := strings.Cut(kind, "/")
	if until := m.contested[whole+" "+key]; who == tests && writes(move) && until.After(now) {
		return until.Sub(now).Truncate(time.Millisecond) + writeTime
	}
	// Names are left out, since many are drawn.
	if move.Class == scheduler.Task {
		kind = ""
	}
	like := objects.Hash(move.Actor + " " + verb + " " + kind)
	m.counts[like]++
	drawn := objects.Mix(objects.Mix(m.spec, like), m.counts[like])
	if who&m.mood.slow == 0 || drawn%100 >= m.mood.percent || kind == "Event" {
		return 0
	}
	longest := time.Duration(m.mood.longest) * time.Millisecond
	delay := min(longest-time.Duration(drawn>>8%uint64(longest*2/3)), paid+m.allowance).Truncate(time.Millisecond)
	if delay > paid {
		m.allowance, m.stalled = m.allowance-(delay-paid), now.Add(delay)
	}
	if m.mood.slow == writers {
		m.contested[whole+" "+key] = now.Add(delay)
	}
	return delay
}

func partyOf(move *scheduler.Move) party {
	switch {
	case move.Actor == Test:
		return tests
	case move.Class == scheduler.Delivery || strings.Contains(move.Actor, "/watch:"):
		return caches
	case writes(move) && !strings.HasPrefix(move.Action, "create "):
		return controllers | writers
	default:
		return controllers
	}
}

func writes(move *scheduler.Move) bool {
	switch verb, _, _ := strings.Cut(move.Action, " "); verb {
	case "create", "update", "patch", "delete", "deletecollection":
		return move.Class == scheduler.Call
	default:
		return false
	}
}

// These are about what envtest takes on an idle machine.
const writeTime, readTime, otherTime = 2 * time.Millisecond, 700 * time.Microsecond, 50 * time.Microsecond

// Latency implements scheduler.Pace.
func (*Machine) Latency(move *scheduler.Move) time.Duration {
	switch {
	case writes(move):
		return writeTime
	case move.Class == scheduler.Call && !strings.HasPrefix(move.Action, Reply):
		return readTime
	default:
		return otherTime
	}
}
