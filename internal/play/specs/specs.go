// Package specs follows the tests of a test binary through a run: it puts their beginnings
// and ends into the trace, and says how each came out.
package specs

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/busy"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/sim/trace"
)

// Binary names the failure of a test binary outside any test, as in TestMain.
const Binary = "[the test binary]"

// CacheRead starts the action of a step in which the test reads a cache.
const CacheRead = "read the cache for "

// Spec is how one test, one of Ginkgo's specs or one node of a suite came out.
type Spec struct {
	wire.Spec
	// Holder marks what only holds or sets up others: a test with subtests or with a Ginkgo
	// suite, or a node such as BeforeSuite. It has failed only if it has a message of its own.
	Holder bool `json:",omitempty"`
	// Fatal says that the binary ended in it.
	Fatal bool `json:",omitempty"`
	// Served says that an environment was up at some time while it ran.
	Served bool `json:",omitempty"`
	// From and To are its first step and its last, and Took the virtual time between.
	From, To int
	Took     time.Duration
	// Delayed counts the moves that were held back before it began.
	Delayed int `json:",omitempty"`
	// Lacks is what the binary asked for in vain, while it ran or while the suite was set up.
	Lacks []lack.Lack `json:",omitempty"`

	parallel bool
	began    time.Time
}

// Key is the same in every run. Two of Ginkgo's specs can have one name.
func (s *Spec) Key() string {
	if s.Kind == wire.GoTest {
		return s.Name
	}
	return s.Name + "\n" + path.Base(s.Place)
}

// Log is the specs of one run. Lack may be called from any goroutine, and the rest only
// from the scheduler's.
type Log struct {
	recorder *record.Recorder
	moved    time.Time
	servers  int

	mu            sync.Mutex
	running, done []*Spec
	// shared has the lacks that may bear on any later spec.
	shared []lack.Lack
}

// NewLog returns a log that adds its steps to a recorder.
func NewLog(recorder *record.Recorder) *Log { return &Log{recorder: recorder, moved: time.Now()} }

func (l *Log) step(action, problem string) *trace.Step {
	return l.recorder.Add(&trace.Step{Kind: trace.Act, Role: trace.User, Actor: busy.Test, Action: action, Error: problem}, nil)
}

// ServerStarted notes the start of an environment, and returns that step.
func (l *Log) ServerStarted() *trace.Step {
	l.servers++
	for _, spec := range l.running {
		spec.Served = true
	}
	return l.step("start an environment", "")
}

// ServerStopped notes the end of one.
func (l *Log) ServerStopped() { l.servers-- }

// Begin notes the start of a spec.
func (l *Log) Begin(told wire.Spec) *Spec {
	l.mu.Lock()
	defer l.mu.Unlock()
	spec := l.begin(told, l.step("begin "+told.Name, "").Index)
	l.running = append(l.running, spec)
	return spec
}

func (l *Log) begin(told wire.Spec, step int) *Spec {
	l.moved = time.Now()
	spec := &Spec{Spec: told, Holder: told.Kind == wire.GinkgoNode, Served: l.servers > 0, From: step, began: l.moved, Lacks: slices.Clone(l.shared)}
	for _, outer := range l.running {
		if outer.Kind == wire.GoTest && (strings.HasPrefix(told.Name, outer.Name+"/") || (told.Kind != wire.GoTest && !outer.parallel)) {
			if !outer.Holder {
				spec.Lacks = append(spec.Lacks, outer.Lacks...)
			}
			outer.Holder = true
		}
	}
	return spec
}

func (l *Log) find(told wire.Spec) int {
	key := (&Spec{Spec: told}).Key()
	return slices.IndexFunc(l.running, func(s *Spec) bool { return s.Key() == key })
}

// GoParallel notes that a test runs beside others from now on.
func (l *Log) GoParallel(told wire.Spec) {
	if at := l.find(told); at >= 0 {
		l.running[at].parallel = true
	}
}

// Parallel reports whether any test that runs does so beside others.
func (l *Log) Parallel() bool {
	return slices.ContainsFunc(l.running, func(s *Spec) bool { return s.parallel })
}

// End notes the end of a spec, which need not have begun.
func (l *Log) End(told wire.Spec) *Spec {
	l.mu.Lock()
	defer l.mu.Unlock()
	var spec *Spec
	if at := l.find(told); at >= 0 {
		spec = l.running[at]
		l.running = slices.Delete(l.running, at, at+1)
	} else {
		spec = l.begin(told, l.recorder.Latest().Index)
	}
	spec.Spec, l.moved = told, time.Now()
	spec.Failed = told.Failed && (told.Message != "" || !spec.Holder || !slices.ContainsFunc(l.done, func(s *Spec) bool { return s.Failed && s.From >= spec.From }))
	switch {
	case spec.Failed:
		spec.Message = cmp.Or(spec.Message, "it was marked as failed")
		l.step("end "+told.Name, strings.TrimSuffix("failed at "+path.Base(spec.Site), " at .")).Site = strings.TrimSuffix(path.Base(spec.Site), ".")
	case !spec.Skipped:
		l.step("end "+told.Name, "")
	}
	spec.To, spec.Took = l.recorder.Latest().Index, l.moved.Sub(spec.began)
	l.done = append(l.done, spec)
	return spec
}

// Moved returns when a spec last began or ended.
func (l *Log) Moved() time.Time { return l.moved }

// Exit notes the end of the binary. It is a failure if it cuts a test short, or if it
// reports one that no spec accounts for.
func (l *Log) Exit(exit process.Exit, printed string) {
	site := callsite.Innermost(exit.Frames)
	switch {
	case exit.Panic:
		l.Abort("panic: "+exit.Err.Error(), site)
	case exit.Hung:
		l.Abort("it hangs: it ran for 30s without blocking, in an endless loop or a system call", site)
	case len(l.running) > 0, exit.Status != 0 && !slices.ContainsFunc(l.done, func(s *Spec) bool { return s.Failed }):
		l.Abort(fmt.Sprintf("the test binary exited with status %d\n%s", exit.Status, lastLines(printed)), "")
	}
}

// BadFlag matches the line in which a binary refuses a flag.
var BadFlag = regexp.MustCompile(`(?m)^(flag provided but not defined|flag needs an argument|invalid .*value .* for (flag )?-).*`)

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// lastLines returns what may say why a binary has exited. The help for its flags follows that.
func lastLines(printed string) string {
	const enough = 6
	if at := BadFlag.FindStringIndex(printed); at != nil {
		printed = printed[:at[1]]
	}
	lines := strings.Split(strings.TrimSpace(printed), "\n")
	return colour.ReplaceAllString(strings.Join(lines[max(len(lines)-enough, 0):], "\n"), "")
}

// Abort fails the spec that began last, or else the binary.
func (l *Log) Abort(message, site string) {
	told := wire.Spec{Kind: wire.GinkgoNode, Name: Binary}
	if len(l.running) > 0 {
		told = l.running[len(l.running)-1].Spec
	}
	told.Failed, told.Message, told.Site = true, message, site
	l.End(told).Fatal = true
}

// Lack notes what the binary asked for in vain.
func (l *Log) Lack(what lack.Lack) {
	l.mu.Lock()
	defer l.mu.Unlock()
	add := func(lacks *[]lack.Lack) {
		if !slices.Contains(*lacks, what) {
			*lacks = append(*lacks, what)
		}
	}
	for _, spec := range l.running {
		add(&spec.Lacks)
	}
	// A policy that is not enforced stays so for later specs.
	if what.Kind == lack.API || !slices.ContainsFunc(l.running, func(s *Spec) bool { return !s.Holder }) {
		add(&l.shared)
	}
}

// Read notes what a cache gave the test. Reads with no step between them are one step.
func (l *Log) Read(o *wire.Object) {
	ref := trace.Ref{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
	step := l.recorder.Latest()
	if !strings.HasPrefix(step.Action, CacheRead) {
		step = l.step(CacheRead+ref.String(), "")
		step.Object = ref
	}
	if l.recorder.Detail && !slices.ContainsFunc(step.Reads, func(r trace.Read) bool { return r.Object == ref }) {
		l.recorder.Read(step, ref, o.ResourceVersion)
	}
}

// All returns the specs that have ended, in that order. Those that failed keep their lacks,
// but for the harmless ones.
func (l *Log) All(harmless func(lack.Lack) bool) []*Spec {
	for _, spec := range l.done {
		spec.Lacks = slices.DeleteFunc(spec.Lacks, func(what lack.Lack) bool { return !spec.Failed || harmless(what) })
	}
	return l.done
}
