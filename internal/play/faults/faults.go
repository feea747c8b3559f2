// Package faults is the one list of the faults that a run can have. Each is a file that says
// where it strikes, in what manners, and to what effect. Scenario files take the names and
// the words from here, the scheduler the odds, and the engine the effects.
package faults

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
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
	watchOutage,
	staleList,
	remoteLag,
	remotePages,
	writeRefused,
	remoteOutage,
	podSlow,
	podCrash,
	podEviction,
	nodeLoss,
	rolloutStall,
	connectionError,
}

// Site is a set of the places where a fault can strike.
type Site uint

// The sites.
const (
	APICall Site = 1 << iota
	RemoteCall
	WebhookCall
	Delivery
	// Stream is a connection that does not carry HTTP, or a write to one.
	Stream
	// The calls of these are also among APICall or RemoteCall. FirstList is an informer's, of a
	// kind that has changed. The declared ones go to a remote that a scenario declares.
	APIWrite
	FirstList
	RemoteWrite
	DeclaredWrite
	DeclaredRead
	// These are moves of the control plane.
	PodStart
	RestartablePod
	ReplaceablePod
	PodOnNode
	Rollout

	// Workloads has the sites that only a run with a workload comes to.
	Workloads = PodStart | RestartablePod | ReplaceablePod | PodOnNode | Rollout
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
	// Odds is the share of seeds that switch it on, and Rate the share of its sites that it then
	// strikes. Both are 0 for the common faults, of which each seed picks a few, with their rates.
	Odds, Rate float64
	// Premise is set if the fault is unusual, so that what only it brings about is a warning.
	Premise string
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
	// Persists gives the repeats of the call the same answer, also while faults are paused.
	Persists bool
	// EndsWatch closes the watch. Expires makes it list again when it ends, or after the delay.
	EndsWatch, Expires bool
	// StopsWebhooks makes all the operator's webhooks refuse connections.
	StopsWebhooks bool
	// Behind answers a list as of a moment, and keeps what came later from its watch.
	Behind Moment
	// HidesWrite keeps a remote's reads from seeing a write, and Pages makes its lists come an
	// item at a time from then on.
	HidesWrite, Pages bool
}

// Moment is a point in the past of a kind of object.
type Moment int

// The moments.
const (
	BeforeEdit Moment = iota + 1
	BeforeRemoval
)

// Fails reports whether the caller does not hear the server's answer.
func (e Effect) Fails() bool { return e.Crashes || e.Resets || e.Status != nil }

// MakesWait reports whether the caller has to wait, if only for client-go to try again.
func (e Effect) MakesWait(at Site) bool {
	return e.Delays || e.Hangs || (e.Resets && at&APICall != 0) || (e.Status != nil && apierrors.IsTooManyRequests(e.Status))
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

// Read takes apart a strike as a trace shows it, such as "api-error 500-after".
func Read(strike string) (*Kind, Effect) {
	name, rest, _ := strings.Cut(strike, " ")
	manner, _, _ := strings.Cut(rest, " ")
	kind := Named(name)
	return kind, kind.Manner(manner).Effect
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

func lasting(low, high time.Duration) func(*rand.Rand) time.Duration {
	return func(r *rand.Rand) time.Duration { return Between(r, low, high) }
}

// upToAMinute is over twenty seconds, which outlasts most timeouts, in about half of its draws.
func upToAMinute(r *rand.Rand) time.Duration {
	low := []time.Duration{200 * time.Millisecond, 200 * time.Millisecond, 20 * time.Second}[r.IntN(3)]
	return Between(r, low, time.Minute)
}
