// Package faults is the one list of the faults that a run can have. Each is a file that says
// where it strikes, in what manners, and to what effect. Scenario files take the names and
// the words from here, the scheduler the odds, and the engine the effects.
package faults

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// List has every fault.
var List = []*Kind{
	apiError,
	remoteError,
	crash,
	watchBreak,
	webhookDown,
	slow,
}

// Site is a set of the places where a fault can strike.
type Site uint

// The sites.
const (
	APICall Site = 1 << iota
	RemoteCall
	WebhookCall
	Delivery
)

// Kind is one fault.
type Kind struct {
	Name  string
	Sites Site
	// Manners has the default first. A fault that has only one leaves it without a name.
	Manners []Manner
	// Length draws how long a strike lasts. It is nil for a fault that strikes one move.
	Length func(*rand.Rand) time.Duration
	// Outage is true if calls fail because of it. One that has no Length may also strike
	// the repeats of its call.
	Outage bool
	// Lasting words a strike that has a length, from its manner's sentence, the move and the length.
	Lasting string
}

// Manner is a form that a fault takes.
type Manner struct {
	Name string
	// Says is a sentence, with %s for the move that is struck.
	Says string
	Effect
}

// Effect is what a strike does. What lasts, lasts for the strike's length.
type Effect struct {
	// Delays keeps the move waiting, after which it comes to its gate again.
	Delays bool
	// Served lets a call take effect, whatever its caller hears.
	Served bool
	// Crashes kills the operator's process.
	Crashes bool
	// Hangs leaves the caller without an answer until the server gives up.
	Hangs bool
	// Resets breaks the caller's connection. Otherwise it hears Status, if there is one.
	Resets bool
	Status *apierrors.StatusError
	// EndsWatch closes the watch, and Expires also makes it list again.
	EndsWatch, Expires bool
	// StopsWebhooks makes all the operator's webhooks refuse connections.
	StopsWebhooks bool
}

// MakesWait reports whether the caller has to wait, if only for client-go to try again.
func (e Effect) MakesWait(at Site) bool {
	return e.Delays || e.Hangs || (e.Resets && at == APICall) || (e.Status != nil && apierrors.IsTooManyRequests(e.Status))
}

// none stands for no fault, and for a name that is not in the list.
var none = &Kind{Manners: []Manner{{Says: "%s is not struck"}}}

// Named returns the fault that has a name, or one that strikes nowhere.
func Named[Name ~string](name Name) *Kind {
	if at := slices.IndexFunc(List, func(k *Kind) bool { return k.Name == string(name) }); at >= 0 {
		return List[at]
	}
	return none
}

// Manner returns the manner that has a name, or the default.
func (k *Kind) Manner(name string) *Manner {
	return &k.Manners[max(0, slices.IndexFunc(k.Manners, func(m Manner) bool { return m.Name == name }))]
}

// Describe words a strike. The length may be empty.
func (k *Kind) Describe(manner, move, length string) string {
	sentence := fmt.Sprintf(k.Manner(manner).Says, move)
	if length == "" || k.Lasting == "" {
		return sentence
	}
	return fmt.Sprintf(k.Lasting, sentence, move, length)
}

const outageLasts = "%[1]s, and the outage lasts %[3]s"

// Between draws a duration whose order of magnitude is uniform.
func Between(r *rand.Rand, low, high time.Duration) time.Duration {
	d := float64(low) * math.Pow(float64(high)/float64(low), r.Float64())
	return time.Duration(d).Round(time.Millisecond)
}

// upToAMinute is over twenty seconds, which outlasts most timeouts, in about half of its draws.
func upToAMinute(r *rand.Rand) time.Duration {
	low := []time.Duration{200 * time.Millisecond, 200 * time.Millisecond, 20 * time.Second}[r.IntN(3)]
	return Between(r, low, time.Minute)
}
